// Where a log keeps its segments.
#pragma once

#include <compare>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace plugbay::journal {

struct SegmentId {
  std::uint64_t run = 0;
  std::uint64_t index = 0;  // from 1 in each run; a gap shows trimming

  friend auto operator<=>(const SegmentId&, const SegmentId&) = default;
  std::string file_name() const;
};

class Source {
 public:
  virtual ~Source() = default;

  // Oldest first.
  virtual std::vector<SegmentId> list() const = 0;
  // Nothing if the segment has been trimmed.
  virtual std::optional<std::string> read(SegmentId id, std::uint64_t offset,
                                          std::size_t limit) const = 0;
};

// One segment is open for writing at a time. Failures are thrown.
class Store : public Source {
 public:
  // Zeroed memory, which is stored as soon as it is written to.
  virtual std::span<char> open(SegmentId id, std::size_t size, std::size_t next_size) = 0;
  // The room that it may take in advance, for a next segment that is likely to have this size.
  virtual std::uint64_t spare_for(std::size_t size) const = 0;
  virtual void seal(std::size_t used) = 0;
  // No more segments will be opened.
  virtual void close() = 0;
  virtual void remove(SegmentId id) = 0;
  virtual std::uint64_t size(SegmentId id) const = 0;
  // May run at the same time as the other members.
  virtual void sync(std::span<const SegmentId> segments, bool any_is_new) const = 0;
};

std::unique_ptr<Store> disk_store(std::filesystem::path folder);
std::unique_ptr<Store> memory_store();

}  // namespace plugbay::journal
