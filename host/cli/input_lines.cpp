#include "cli/input_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <plugbay/error.hpp>

#include "kernel/limits.hpp"
#include "text/units.hpp"

namespace plugbay::cli {

std::optional<std::string> InputLines::next_batch() {
  while (!ended_) {
    const std::string_view piece(buffer_.data(), input_.read(buffer_));
    pending_ += piece;
    ended_ = piece.empty();
    if (const std::size_t last = piece.rfind('\n'); last != std::string_view::npos) {
      return take(pending_.size() - piece.size() + last + 1);
    }
    if (pending_.size() > kernel::limits::payload_bytes + 1) {
      throw Error(Status::too_large,
                  fmt::format("line {} of the input is past the limit of {} for a message",
                              lines_ + 1, text::size_text(kernel::limits::payload_bytes)));
    }
  }
  if (pending_.empty()) return std::nullopt;
  pending_ += '\n';
  return take(pending_.size());
}

std::string InputLines::take(std::size_t size) {
  std::string batch = pending_.substr(0, size);
  pending_.erase(0, size);
  if (lines_ == 0 && batch.starts_with("\xef\xbb\xbf")) batch.erase(0, 3);
  if (lines_ == 0 && (batch.starts_with("\xff\xfe") || batch.starts_with("\xfe\xff"))) {
    throw Error(Status::invalid,
                "the input is UTF-16; convert it first, as with `iconv -f UTF-16 -t UTF-8`");
  }
  if (batch.find('\r') != std::string::npos) boost::replace_all(batch, "\r\n", "\n");
  lines_ += static_cast<std::uint64_t>(std::ranges::count(batch, '\n'));
  return batch;
}

void InputLines::cancel() {
  input_.cancel();
}

}  // namespace plugbay::cli
