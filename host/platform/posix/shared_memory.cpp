#include "platform/shared_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "platform/posix/errors.hpp"

namespace plugbay::platform {
namespace {

Descriptor sealed_file(std::size_t size) {
  Descriptor file(::memfd_create("plugbay", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file || ::ftruncate(file.get(), static_cast<off_t>(size)) != 0 ||
      ::fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
    fail("make", "shared memory");
  return file;
}

}  // namespace

SharedMemory::SharedMemory(std::size_t size) : SharedMemory(sealed_file(size), size) {}

SharedMemory::SharedMemory(Descriptor inherited, std::size_t size) : file_(std::move(inherited)) {
  void* const memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
  if (memory == MAP_FAILED) fail("map", "shared memory");
  bytes_ = {static_cast<char*>(memory), size};
}

SharedMemory::~SharedMemory() {
  ::munmap(bytes_.data(), bytes_.size());
}

}  // namespace plugbay::platform
