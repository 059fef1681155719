#pragma once

#include <bit>
#include <utility>

#include "common/text.hpp"

namespace gateway {

// Makes text of a stream's parts, which may end inside a character.
class WholeCharacters {
 public:
  std::string take(std::string_view part, bool is_last = false) {
    std::string text = std::exchange(rest_, {}).append(part);
    for (std::size_t back = 1; !is_last && back <= std::min<std::size_t>(3, text.size()); ++back) {
      const int length = std::countl_one(static_cast<unsigned char>(text[text.size() - back]));
      if (length == 1) continue;
      if (std::cmp_greater(length, back)) rest_ = text.substr(text.size() - back);
      break;
    }
    text.resize(text.size() - rest_.size());
    return common::with_valid_utf8(text);
  }

 private:
  std::string rest_;
};

}  // namespace gateway
