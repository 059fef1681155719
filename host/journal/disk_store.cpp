#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <chrono>
#include <future>

#include "journal/store.hpp"
#include "platform/files.hpp"

namespace plugbay::journal {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using File = std::unique_ptr<platform::MappedFile>;

// A log is busy if it grows faster than this. Only then is it worth filling a file in advance,
// since a slow log would send every byte to the disk twice. So would one that is synced often.
constexpr std::chrono::nanoseconds busy_time_per_byte{250};
constexpr std::size_t smallest_spare = 512U << 10U;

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

  std::span<char> open(SegmentId id, std::size_t size, std::size_t next_size) override {
    if (last_size_ == 0) {
      if (!fs::exists(folder_)) platform::make_private_directory(folder_);
      fs::remove(spare_path());
    }
    const Clock::time_point now = Clock::now();
    const bool is_fast =
        now - std::exchange(last_opened_, now) <
        busy_time_per_byte * static_cast<std::int64_t>(std::exchange(last_size_, size));
    const bool is_busy = syncs_.exchange(0) < 2 && is_fast;
    open_ = take_spare();
    if (open_ && open_->bytes().size() == size) {
      fs::rename(spare_path(), path(id));
    } else {
      if (std::exchange(open_, nullptr)) fs::remove(spare_path());
      open_ = std::make_unique<platform::MappedFile>(path(id), size, is_busy);
    }
    if (is_busy && spare_for(next_size) > 0) prepare_spare(next_size);
    removed_ = {};
    return open_->bytes();
  }

  std::uint64_t spare_for(std::size_t size) const override {
    return size >= smallest_spare ? size : 0;
  }

  void seal(std::size_t used) override {
    if (open_) open_->truncate(used);
    open_.reset();
  }

  void close() override {
    if (take_spare()) fs::remove(spare_path());
  }

  // Freeing its pages takes as long as a thousand messages, so that is left to the spare's thread.
  void remove(SegmentId id) override { removed_ = platform::remove_but_hold(path(id)); }
  std::uint64_t size(SegmentId id) const override { return fs::file_size(path(id)); }

  void sync(std::span<const SegmentId> segments, bool any_is_new) const override {
    ++syncs_;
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

  fs::path spare_path() const { return folder_ / "spare"; }

  void prepare_spare(std::size_t size) {
    spare_ = std::async(std::launch::async,
                        [file = spare_path(), size, removed = std::move(removed_)]() mutable {
                          removed = {};
                          return std::make_unique<platform::MappedFile>(file, size, true);
                        });
  }

  File take_spare() {
    try {
      return spare_.valid() ? spare_.get() : nullptr;
    } catch (const std::system_error&) {
      return nullptr;  // there may be room by now, and if not, the next attempt will say so
    }
  }

  fs::path folder_;
  File open_;
  std::future<File> spare_;
  platform::Descriptor removed_;
  std::size_t last_size_ = 0;
  Clock::time_point last_opened_;
  mutable std::atomic<unsigned> syncs_ = 0;  // since then
};

}  // namespace

std::string SegmentId::file_name() const {
  return fmt::format("{:06}-{:09}.segment", run, index);
}

std::unique_ptr<Store> disk_store(std::filesystem::path folder) {
  return std::make_unique<DiskStore>(std::move(folder));
}

}  // namespace plugbay::journal
