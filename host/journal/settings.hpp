#pragma once

#include <cstdint>

namespace plugbay::journal {

constexpr std::uint64_t smallest_keep = 64U << 10U;

struct Settings {
  bool on_disk = true;
  std::uint64_t keep = 256U << 20U;

  bool operator==(const Settings&) const = default;
};

constexpr Settings in_memory{.on_disk = false, .keep = 32U << 20U};

}  // namespace plugbay::journal
