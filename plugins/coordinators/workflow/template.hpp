#pragma once

#include "coordinators/workflow/expression.hpp"

namespace workflow {

// JSON whose texts may hold {{ expressions }}. A text that is one expression alone takes its value,
// of whatever type. What is filled in is never read as a template again.
class Template {
 public:
  explicit Template(const Json& source);

  Json fill(const Scope& scope) const;
  void collect_names(std::set<std::string>& names) const;

 private:
  Json source_;
  std::vector<Expression> pieces_;  // of a text
  std::vector<Template> parts_;     // of a list or mapping
};

// With or without the braces.
Expression parse_condition(std::string_view text);

}  // namespace workflow
