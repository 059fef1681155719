#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace models {

// Server-sent events. Both providers repeat an event's name in its data, so only that is kept.
class Events {
 public:
  void feed(std::string_view bytes, const auto& on_data) {
    for (const char c : bytes) {
      const bool follows_cr = std::exchange(last_, c) == '\r';
      if (c == '\n' && follows_cr) continue;
      c == '\n' || c == '\r' ? end_line(on_data) : line_.push_back(c);
    }
  }

  // Some servers leave out the empty line after their last event. A line that is cut off is no use.
  void finish(const auto& on_data) {
    if (line_ == "data: [DONE]") end_line(on_data);
    line_.clear();
    end_line(on_data);
  }

 private:
  void end_line(const auto& on_data) {
    if (line_.empty() && !data_.empty()) on_data(std::exchange(data_, {}));
    if (line_.starts_with("data:")) {
      if (!data_.empty()) data_ += '\n';
      data_.append(line_, line_.starts_with("data: ") ? 6 : 5);
    }
    line_.clear();
  }

  std::string line_;
  std::string data_;
  char last_ = 0;
};

}  // namespace models
