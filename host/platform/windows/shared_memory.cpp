#include "platform/shared_memory.hpp"

#include "platform/windows/system.hpp"

namespace plugbay::platform {
namespace {

Descriptor nameless_section(std::uint64_t size) {
  Descriptor section(::CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE,
                                          static_cast<DWORD>(size >> 32U), static_cast<DWORD>(size),
                                          nullptr));
  if (!section) fail("make", "shared memory");
  return section;
}

}  // namespace

SharedMemory::SharedMemory(std::size_t size) : SharedMemory(nameless_section(size), size) {}

SharedMemory::SharedMemory(Descriptor inherited, std::size_t size) : file_(std::move(inherited)) {
  void* const memory = ::MapViewOfFile(file_.get(), FILE_MAP_WRITE, 0, 0, size);
  if (memory == nullptr) fail("map", "shared memory");
  bytes_ = {static_cast<char*>(memory), size};
}

SharedMemory::~SharedMemory() {
  ::UnmapViewOfFile(bytes_.data());
}

}  // namespace plugbay::platform
