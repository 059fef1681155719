#pragma once

#include <filesystem>
#include <string>

namespace gateway {

// 128 bits from the system, in hex.
std::string new_token();
// Makes the file, for its user alone, unless it is there.
std::string token_in(const std::filesystem::path& file);
// Takes as long wherever they differ.
bool is_same_token(std::string_view given, std::string_view expected);

}  // namespace gateway
