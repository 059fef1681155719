#pragma once

#include <cerrno>
#include <filesystem>
#include <string>
#include <system_error>

#include "text/text.hpp"

namespace plugbay::platform {

[[noreturn]] inline void fail(std::string_view doing, const std::filesystem::path& path,
                              int error = errno) {
  throw std::system_error(error, std::generic_category(),
                          "cannot " + std::string(doing) + " " + text::printable(path.string()));
}

template <class SystemCall>
auto retrying(const SystemCall& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

}  // namespace plugbay::platform
