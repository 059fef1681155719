// The host's side of <plugbay/loader.h>. Failures are thrown as an Error that completes "FILE ...".
#pragma once

#include <plugbay/loader.h>

#include <memory>

#include "loader/code.hpp"

namespace plugbay::loader {

// The command that the script's loader gives; nothing if it opens scripts itself.
std::vector<std::string> interpreter_of(const Code& code, std::string_view source);

// Opens a library, or a script through its loader, in this process, until the result is destroyed.
std::shared_ptr<const plugbay_plugin> open_code(const Code& code);

// The same through a loader that is there already.
std::shared_ptr<const plugbay_plugin> open_script(const Code& code, const plugbay_loader& loader);

}  // namespace plugbay::loader
