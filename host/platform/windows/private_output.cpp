#include "platform/private_output.hpp"

#include <io.h>

#include <cstdio>

#include "platform/windows/system.hpp"

namespace plugbay::platform {
namespace {

HANDLE private_output = nullptr;

}  // namespace

void make_output_private() {
  HANDLE self = ::GetCurrentProcess();
  if (::DuplicateHandle(self, ::GetStdHandle(STD_OUTPUT_HANDLE), self, &private_output, 0, FALSE,
                        DUPLICATE_SAME_ACCESS) == 0 ||
      ::_dup2(::_fileno(stderr), ::_fileno(stdout)) != 0)
    fail("set aside", "standard output");
  ::SetStdHandle(STD_OUTPUT_HANDLE, ::GetStdHandle(STD_ERROR_HANDLE));
  std::setvbuf(stdout, nullptr, _IONBF, 0);
}

bool has_private_output() {
  return private_output != nullptr;
}

bool write_private_output(std::string_view bytes) {
  for (DWORD written = 0; !bytes.empty(); bytes.remove_prefix(written)) {
    if (::WriteFile(private_output, bytes.data(), one_step(bytes.size()), &written, nullptr) == 0)
      return false;
  }
  return true;
}

}  // namespace plugbay::platform
