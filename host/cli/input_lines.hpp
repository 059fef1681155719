#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "platform/standard_input.hpp"

namespace plugbay::cli {

// Standard input as lines, without a BOM or the CR of a CRLF.
class InputLines {
 public:
  // The whole lines that have arrived, each ending in "\n"; nothing at the end. Throws, naming the
  // line, if one is too long to be a message.
  std::optional<std::string> next_batch();
  // From any thread.
  void cancel();

 private:
  std::string take(std::size_t size);

  platform::StandardInput input_;
  std::vector<char> buffer_ = std::vector<char>(64U << 10U);
  std::string pending_;
  std::uint64_t lines_ = 0;
  bool ended_ = false;
};

}  // namespace plugbay::cli
