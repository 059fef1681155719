#pragma once

#include <string>
#include <string_view>

namespace plugbay::text {

// Why and where the text is not JSON within the depth limit, or nothing. Builds no tree.
std::string json_syntax_error(std::string_view text);

}  // namespace plugbay::text
