// A manifest as text: decoding it, and finding in it the cause of a syntax error.
#pragma once

#include <string>
#include <string_view>

#include "manifest/problems.hpp"

namespace plugbay::manifest {

// UTF-8 with no BOM and "\n" line ends, from the encodings that YAML allows editors to save.
std::string decode(std::string_view bytes, Problems& problems);

// yaml-cpp's errors seldom name the usual causes, and often point well past them. Fails with the
// cause if the text up to `where` shows one, and with `message` if not.
[[noreturn]] void explain_syntax_error(std::string_view text, Position where,
                                       const std::string& message, Problems& problems);

}  // namespace plugbay::manifest
