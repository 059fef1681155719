#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "journal/store.hpp"
#include "platform/files.hpp"

namespace plugbay::journal {
namespace {

namespace fs = std::filesystem;

std::optional<SegmentId> segment_named(const std::string& name) {
  SegmentId id;
  const char* const end = name.data() + name.size();
  const char* const dash = std::from_chars(name.data(), end, id.run).ptr;
  if (dash != end) std::from_chars(dash + 1, end, id.index);
  return id.file_name() == name ? std::optional(id) : std::nullopt;
}

class DiskStore final : public Store {
 public:
  explicit DiskStore(fs::path folder) : folder_(std::move(folder)) {}

  std::vector<SegmentId> list() const override {
    std::vector<SegmentId> ids;
    if (!fs::exists(folder_)) return ids;
    for (const auto& entry : fs::directory_iterator(folder_)) {
      if (const auto id = segment_named(entry.path().filename().string())) ids.push_back(*id);
    }
    std::ranges::sort(ids);
    return ids;
  }

  std::optional<std::string> read(SegmentId id, std::uint64_t offset,
                                  std::size_t limit) const override {
    return platform::read_file(path(id), offset, limit);
  }

  std::span<char> open(SegmentId id, std::size_t size) override {
    if (!fs::exists(folder_)) platform::make_private_directory(folder_);
    return open_.emplace(path(id), size).bytes();
  }

  void seal(std::size_t used) override {
    if (open_) open_->truncate(used);
    open_.reset();
  }

  void remove(SegmentId id) override { fs::remove(path(id)); }
  std::uint64_t size(SegmentId id) const override { return fs::file_size(path(id)); }

  void sync(std::span<const SegmentId> segments, bool any_is_new) const override {
    for (const SegmentId id : segments) platform::sync_to_disk(path(id));
    if (!any_is_new) return;
    // The folders may be as new as the file: the log's, the state folder, and the one that holds
    // it.
    fs::path folder = fs::absolute(folder_);
    for (int level = 0; level < 3; ++level, folder = folder.parent_path()) {
      platform::sync_to_disk(folder);
    }
  }

 private:
  fs::path path(SegmentId id) const { return folder_ / id.file_name(); }

  fs::path folder_;
  std::optional<platform::MappedFile> open_;
};

}  // namespace

std::string SegmentId::file_name() const {
  return fmt::format("{:06}-{:09}.segment", run, index);
}

std::unique_ptr<Store> disk_store(std::filesystem::path folder) {
  return std::make_unique<DiskStore>(std::move(folder));
}

}  // namespace plugbay::journal
