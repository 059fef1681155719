#include "gateways/http/tokens.hpp"

#include <fstream>
#include <random>

#include "common/text.hpp"
#include "common/trace_context.hpp"

namespace gateway {

namespace fs = std::filesystem;

std::string new_token() {
  std::random_device system;
  std::uniform_int_distribution<std::uint64_t> bits;
  return common::hex_of(plugbay_id{bits(system), bits(system)});
}

std::string token_in(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  std::string token(common::trimmed(common::without_bom(line)));
  if (!token.empty()) return token;

  token = new_token();
  fs::create_directories(file.parent_path());
  fs::permissions(file.parent_path(), fs::perms::owner_all);
  std::ofstream out(file, std::ios::binary);
  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  if (!(out << token << '\n').flush()) throw std::runtime_error("cannot write " + file.string());
  return token;
}

bool is_same_token(std::string_view given, std::string_view expected) {
  std::size_t difference = given.size() ^ expected.size();
  for (std::size_t i = 0; i < expected.size(); ++i)
    difference |= static_cast<unsigned char>(expected[i] ^ (i < given.size() ? given[i] : 0));
  return difference == 0 && !expected.empty();
}

}  // namespace gateway
