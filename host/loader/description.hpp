#pragma once

#include <plugbay/check.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace plugbay::loader {

// A descriptor without its functions, so that it can be had from another process.
struct Description {
  Description() = default;
  // Throws an Error that completes "FILE ...", if the descriptor cannot be used.
  explicit Description(const plugbay_plugin* descriptor);

  std::string encoded() const;
  static Description decoded(std::string_view bytes);

  std::string name;
  std::string version;
  std::string metadata;
  std::string config_schema;
  std::uint32_t flags = 0;
  std::uint32_t state_version = 0;
  bool saves = false;
  bool checks_config = false;
};

// Null if it has none.
const plugbay_check* config_check_of(const plugbay_plugin& descriptor);

}  // namespace plugbay::loader
