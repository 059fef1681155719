#include <map>
#include <mutex>

#include "platform/files.hpp"
#include "platform/windows/open_file.hpp"

namespace plugbay::platform {
namespace {

// Flushing a file leaves out what was written to a view of it, so a sync has to find the view.
struct Views {
  std::mutex mutex;
  std::map<const char*, std::string> files;
};

Views& views() {
  static auto* const all = std::make_unique<Views>().release();  // so that it outlasts exit
  return *all;
}

bool resize(const Descriptor& file, std::size_t size) {
  FILE_END_OF_FILE_INFO end{{.QuadPart = static_cast<LONGLONG>(size)}};
  return ::SetFileInformationByHandle(file.get(), FileEndOfFileInfo, &end, sizeof end) != 0;
}

void unmap(std::span<char> bytes) {
  if (bytes.empty()) return;
  const std::lock_guard lock(views().mutex);
  views().files.erase(bytes.data());
  ::UnmapViewOfFile(bytes.data());
}

}  // namespace

void flush_view_of(const Descriptor& file, const Path& path) {
  const std::string wanted = identity(file);
  const std::lock_guard lock(views().mutex);
  for (const auto& [view, mapped] : views().files) {
    if (mapped == wanted && ::FlushViewOfFile(view, 0) == 0) fail("sync", path);
  }
}

// Setting the size reserves the space, and zeros written in advance would gain nothing.
MappedFile::MappedFile(const Path& path, std::size_t size, bool)
    : file_(open_file(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW)) {
  if (!file_) fail("create", path);
  const Descriptor mapping(resize(file_, size) ? ::CreateFileMappingW(file_.get(), nullptr,
                                                                      PAGE_READWRITE, 0, 0, nullptr)
                                               : nullptr);
  void* const memory =
      mapping ? ::MapViewOfFile(mapping.get(), FILE_MAP_WRITE, 0, 0, size) : nullptr;
  if (memory == nullptr) {
    const DWORD error = ::GetLastError();
    ::DeleteFileW(long_path(path).c_str());
    fail("write", path, error);
  }
  bytes_ = {static_cast<char*>(memory), size};
  const std::lock_guard lock(views().mutex);
  views().files.emplace(bytes_.data(), identity(file_));
}

MappedFile::~MappedFile() {
  unmap(bytes_);
}

// A file cannot be shortened while it is mapped.
void MappedFile::truncate(std::size_t size) {
  unmap(std::exchange(bytes_, {}));
  if (!resize(file_, size)) fail("shorten", "a journal segment");
}

}  // namespace plugbay::platform
