#pragma once

#include <fmt/format.h>

#include <span>
#include <string_view>

namespace plugbay::platform {

// The line that reports a crash. It allocates nothing.
inline std::string_view last_words(std::span<char> line, std::string_view what,
                                   std::string_view detail, std::string_view context,
                                   std::string_view library) {
  const std::string_view where = !context.empty()   ? context
                                 : !library.empty() ? library
                                                    : "the host itself";
  return {line.data(), fmt::format_to_n(line.data(), line.size(), "plugbay: fatal: {}{} in {}{}\n",
                                        what, detail, library.empty() ? "" : "a thread of ", where)
                           .out};
}

}  // namespace plugbay::platform
