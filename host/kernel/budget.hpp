#pragma once

#include <plugbay/message.hpp>

namespace plugbay::kernel {

// What one trace may spend on agents whose plugins declare that they are metered.
struct Budget {
  std::uint64_t calls = 500;
  std::uint64_t tokens = 2'000'000;
  Duration time = std::chrono::hours(1);  // from the first call
};

// What the metadata of a reply says that it cost.
std::uint64_t tokens_in(std::string_view metadata);

}  // namespace plugbay::kernel
