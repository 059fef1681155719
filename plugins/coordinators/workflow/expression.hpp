// The expressions of conditions and templates. They are read when the manifest is checked, and
// their values are JSON, which no template library at hand offers.
#pragma once

#include <functional>
#include <plugbay/json.hpp>
#include <set>
#include <vector>

namespace workflow {

using plugbay::Json;

// Gives the value of a name, which lasts while the expression is evaluated.
using Scope = std::function<const Json&(const std::string& name)>;

class Expression {
 public:
  enum class Kind { literal, name, member, call, operation };

  // Throws an Error that names the place.
  static Expression parse(std::string_view text);

  Json evaluate(const Scope& scope) const;
  void collect_names(std::set<std::string>& names) const;

  Kind kind = Kind::literal;
  std::string word = {};  // the name, function or operator; of a member, its source
  Json value = {};
  std::vector<Expression> operands = {};

 private:
  // Without a copy of all that it is a part of.
  const Json& locate(const Scope& scope, Json& scratch) const;
  Json operate(const Scope& scope) const;
};

bool is_function(std::string_view name);
bool is_true(const Json& value);
// Text as it is, null as nothing, and the rest as JSON.
std::string as_text(const Json& value);

}  // namespace workflow
