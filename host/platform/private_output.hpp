// Standard output, for a protocol that no stray line may enter.
#pragma once

#include <string_view>

namespace plugbay::platform {

// From now on, all that this process and its children write there goes to standard error.
void make_output_private();
bool has_private_output();
// False if its reader has gone.
bool write_private_output(std::string_view bytes);

}  // namespace plugbay::platform
