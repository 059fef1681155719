#pragma once

#include <string>
#include <string_view>

#include "common/text.hpp"

namespace common {

// Cuts a stream into its lines that are not blank, without a BOM or a CR.
class Lines {
 public:
  explicit Lines(std::size_t longest) : longest_(longest) {}

  // A line that is too long is passed over, after one call of `on_excess`.
  void feed(std::string_view bytes, const auto& on_line, const auto& on_excess) {
    while (!bytes.empty()) {
      const std::size_t end = std::min(bytes.find('\n'), bytes.size());
      if (!is_skipping_) pending_.append(bytes, 0, end);
      if (pending_.size() > longest_) {
        pending_ = std::string();
        is_skipping_ = true;
        on_excess();
      }
      if (end == bytes.size()) return;
      bytes.remove_prefix(end + 1);
      is_skipping_ = false;
      const std::string whole = std::exchange(pending_, {});
      if (const std::string_view line = trimmed(without_bom(whole)); !line.empty()) on_line(line);
    }
  }

 private:
  std::size_t longest_;
  std::string pending_;
  bool is_skipping_ = false;
};

}  // namespace common
