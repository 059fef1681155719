// Text as the index holds it. Stored databases depend on this, so a change needs a migration.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace store {

// With spaces between them. Scripts that have no spaces give each letter, and each pair of letters.
std::string terms_to_index(std::string_view text);
// Each once, and quoted for a MATCH.
std::vector<std::string> terms_to_seek(std::string_view query);

}  // namespace store
