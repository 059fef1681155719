#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace http {

// Server-sent events. Their names are left out, since all who send one repeat it in the data.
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

  std::size_t held_bytes() const { return line_.size() + data_.size(); }

  // The latest of each, for resuming the stream.
  std::string id;
  std::string retry;

 private:
  void end_line(const auto& on_data) {
    if (line_.empty() && !data_.empty()) on_data(std::exchange(data_, {}));
    if (line_.starts_with("data:")) {
      if (!data_.empty()) data_ += '\n';
      data_ += value_after("data:");
    } else if (line_.starts_with("id:")) {
      id = value_after("id:");
    } else if (line_.starts_with("retry:")) {
      retry = value_after("retry:");
    }
    line_.clear();
  }

  std::string_view value_after(std::string_view field) const {
    const std::string_view rest = std::string_view(line_).substr(field.size());
    return rest.substr(rest.starts_with(' ') ? 1 : 0);
  }

  std::string line_;
  std::string data_;
  char last_ = 0;
};

}  // namespace http
