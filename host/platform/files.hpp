// Failures are thrown as std::system_error, naming the path.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "platform/descriptor.hpp"

namespace plugbay::platform {

using Path = std::filesystem::path;

// Up to `limit` bytes from `offset`, or nothing if there is no such file.
std::optional<std::string> read_file(const Path& path, std::uint64_t offset = 0,
                                     std::size_t limit = SIZE_MAX);
// The same for a file that may be in the making: it throws FileBusy while anyone is writing to it.
std::optional<std::string> read_finished_file(const Path& path, std::size_t limit = SIZE_MAX);
struct FileBusy : std::runtime_error {
  FileBusy() : std::runtime_error("is still being written") {}
};
bool is_being_written(const Path& path);

// Differs once a path's content may have changed, however that was done. Empty if there is no file.
std::string fingerprint(const Path& path);

// Readable by its owner alone.
void write_private_file(const Path& path, std::string_view content);
// All at once: a crash leaves the old content or the new. If `durable`, so does a power cut.
void replace_file(const Path& path, std::string_view content, bool durable);
// Makes it if need be. Refuses one that belongs to another user.
void make_private_directory(const Path& path);
Path make_temporary_directory();
// The file is gone at once, and its space is freed when the result is destroyed.
Descriptor remove_but_hold(const Path& path);
// For a library's copy, which may still be loaded. It fails quietly.
void remove_once_unused(const Path& path);
// Makes a file's content, or a folder's entries, survive a power cut. A missing one is skipped.
void sync_to_disk(const Path& path);

// Held until it is destroyed or the process dies.
class FileLock {
 public:
  // Nothing if someone else holds it.
  static std::optional<FileLock> try_acquire(const Path& path);
  // The id of the process that holds the lock, if one does. It does not disturb the lock.
  static std::optional<int> holder(const Path& path);

 private:
  explicit FileLock(Descriptor file) : file_(std::move(file)) {}
  static bool is_held(const Path& path);

  Descriptor file_;
};

// A new private file, written through memory. Its space is reserved, so a write cannot fail.
class MappedFile {
 public:
  // If `prefilled`, it is written once with zeros, which makes its pages far cheaper to map.
  MappedFile(const Path& path, std::size_t size, bool prefilled);
  ~MappedFile();
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  std::span<char> bytes() const { return bytes_; }
  // The last thing to do with it: gives back the space past `size`.
  void truncate(std::size_t size);

 private:
  Descriptor file_;
  std::span<char> bytes_;
};

}  // namespace plugbay::platform
