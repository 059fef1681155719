#include "coordinators/workflow/template.hpp"

#include <plugbay/lookup.hpp>

#include "common/text.hpp"

namespace workflow {

Template::Template(const Json& source) : source_(source) {
  if (source.is_object()) {
    for (const auto& member : source.get_object()) parts_.emplace_back(member.value());
  }
  for (const Json& item : plugbay::items_of(source)) parts_.emplace_back(item);
  for (std::string_view rest = plugbay::text_of(source); !rest.empty();) {
    const std::size_t open = rest.find("{{");
    if (open > 0) pieces_.push_back({Expression::Kind::literal, {}, Json(rest.substr(0, open))});
    if (open == std::string_view::npos) break;
    const std::size_t close = rest.find("}}", open + 2);
    if (close == std::string_view::npos)
      common::refuse("the {{ of " + common::quoted(rest.substr(open)) + " is never closed");
    pieces_.push_back(Expression::parse(rest.substr(open + 2, close - open - 2)));
    rest.remove_prefix(close + 2);
  }
}

Json Template::fill(const Scope& scope) const {
  if (pieces_.size() == 1) return pieces_.front().evaluate(scope);
  Json filled = source_;
  std::size_t place = 0;
  if (filled.is_object()) {
    for (auto& member : filled.get_object()) member.value() = parts_[place++].fill(scope);
  } else if (filled.is_array()) {
    for (Json& item : filled.get_array()) item = parts_[place++].fill(scope);
  } else if (filled.is_string()) {
    filled.get_string().clear();
    for (const Expression& piece : pieces_) filled.get_string() += as_text(piece.evaluate(scope));
  }
  return filled;
}

void Template::collect_names(std::set<std::string>& names) const {
  for (const Expression& piece : pieces_) piece.collect_names(names);
  for (const Template& part : parts_) part.collect_names(names);
}

Expression parse_condition(std::string_view text) {
  text = common::trimmed(text);
  const bool has_braces = text.starts_with("{{") && text.ends_with("}}") && text.size() >= 4;
  return Expression::parse(has_braces ? text.substr(2, text.size() - 4) : text);
}

}  // namespace workflow
