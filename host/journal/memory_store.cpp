#include <map>
#include <utility>

#include "journal/store.hpp"

namespace plugbay::journal {
namespace {

class MemoryStore final : public Store {
 public:
  std::vector<SegmentId> list() const override {
    std::vector<SegmentId> ids;
    ids.reserve(segments_.size());
    for (const auto& [id, bytes] : segments_) ids.push_back(id);
    return ids;
  }

  std::optional<std::string> read(SegmentId id, std::uint64_t offset,
                                  std::size_t limit) const override {
    const auto segment = segments_.find(id);
    if (segment == segments_.end()) return std::nullopt;
    return offset < segment->second.size() ? segment->second.substr(offset, limit) : "";
  }

  std::span<char> open(SegmentId id, std::size_t size, std::size_t) override {
    return segments_.emplace(id, std::exchange(removed_, {})).first->second.assign(size, '\0');
  }
  std::uint64_t spare_for(std::size_t) const override { return 0; }

  void seal(std::size_t used) override {
    std::string& bytes = segments_.rbegin()->second;
    bytes.resize(used);
    if (used < bytes.capacity() / 8 * 7) bytes.shrink_to_fit();
  }

  void close() override {}
  void remove(SegmentId id) override { removed_ = std::move(segments_.extract(id).mapped()); }
  std::uint64_t size(SegmentId id) const override { return segments_.at(id).size(); }
  void sync(std::span<const SegmentId>, bool) const override {}

 private:
  std::map<SegmentId, std::string> segments_;
  std::string removed_;  // its pages cost nothing to use again
};

}  // namespace

std::unique_ptr<Store> memory_store() {
  return std::make_unique<MemoryStore>();
}

}  // namespace plugbay::journal
