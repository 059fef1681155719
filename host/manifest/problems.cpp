#include "manifest/problems.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "text/text.hpp"

namespace plugbay::manifest {
namespace {

constexpr std::size_t most_shown = 100;

}  // namespace

void Problems::add(Position where, std::string message) {
  found_.emplace_back(where, std::move(message));
  if (found_.size() > most_shown) raise();
}

void Problems::fail(Position where, std::string message) {
  found_.emplace_back(where, std::move(message));
  raise();
}

void Problems::throw_if_any() {
  if (!found_.empty()) raise();
}

void Problems::raise() {
  std::ranges::stable_sort(found_, {}, &std::pair<Position, std::string>::first);
  const bool has_more = found_.size() > most_shown;
  found_.erase(std::unique(found_.begin(), found_.end()), found_.end());
  std::vector<std::string> lines;
  for (const auto& [where, message] : found_) {
    const std::string place = where.line > 0 && !file_.empty()
                                  ? fmt::format("{}:{}:{}: ", file_, where.line, where.column)
                              : file_.empty() ? ""
                                              : file_ + ": ";
    lines.push_back(text::printable(place + message));
  }
  if (has_more)
    lines.push_back(text::printable(file_) + ": checking stopped here; there may be more");
  throw Mistakes(fmt::format("{}", fmt::join(lines, "\n")));
}

}  // namespace plugbay::manifest
