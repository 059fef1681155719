#include "coordinators/workflow/expression.hpp"

#include <plugbay/lookup.hpp>

#include "common/text.hpp"

namespace workflow {
namespace {

using common::refuse;

bool are_equal(const Json& left, const Json& right) {
  const bool mixes_numbers =
      left.is_number() && right.is_number() && left.is_double() != right.is_double();
  return mixes_numbers ? left.to_number<double>() == right.to_number<double>() : left == right;
}

void require_comparable(const Json& left, const Json& right, bool for_order) {
  const bool are_alike =
      left.is_number() ? right.is_number() : left.is_string() && right.is_string();
  const bool mixes = left.is_string() ? right.is_number() : left.is_number() && right.is_string();
  if (for_order ? are_alike : !mixes) return;
  const auto shown = [](const Json& value) {
    return std::string(common::head(plugbay::to_text(value), 100));
  };
  refuse("cannot compare " + shown(left) + " with " + shown(right) +
         (mixes ? "; number() reads a text" : ""));
}

bool is_less(const Json& left, const Json& right) {
  return left.is_string() ? left.get_string() < right.get_string()
                          : left.to_number<double>() < right.to_number<double>();
}

bool is_in(const Json& part, const Json& whole) {
  if (whole.is_object()) return whole.get_object().contains(as_text(part));
  if (!whole.is_array()) return as_text(whole).find(as_text(part)) != std::string::npos;
  return std::ranges::any_of(whole.get_array(),
                             [&](const Json& item) { return are_equal(item, part); });
}

Json lines_of(std::string_view text) {
  plugbay::JsonArray lines;
  for (text = common::without_bom(text); !text.empty();) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (!common::trimmed(line).empty()) lines.emplace_back(common::trimmed(line, "\r"));
  }
  return lines;
}

Json apply_function(const std::string& function, const Json& argument) {
  if (function == "length" && argument.is_array()) return argument.get_array().size();
  if (function == "length" && argument.is_object()) return argument.get_object().size();
  const std::string text = as_text(argument);
  if (function == "length") return utf8::distance(text.begin(), text.end());
  if (function == "lines") return lines_of(text);
  if (function == "lower") return Json(common::lower(text));
  if (function == "trim") return Json(common::trimmed(text));
  try {
    Json parsed = plugbay::parse_json(common::without_bom(text));
    if (function == "json" || parsed.is_number()) return parsed;
  } catch (const plugbay::Error& error) {
    if (function == "json") refuse(common::quoted(text) + " is " + error.what());
  }
  refuse(common::quoted(text) + " is not a number");
}

}  // namespace

bool is_function(std::string_view name) {
  return std::set<std::string_view>{"length", "lines", "json", "lower", "trim", "number"}.contains(
      name);
}

bool is_true(const Json& value) {
  if (value.is_bool()) return value.get_bool();
  if (value.is_number()) return value.to_number<double>() != 0;
  return !plugbay::text_of(value).empty() || !plugbay::items_of(value).empty() ||
         (value.is_object() && !value.get_object().empty());
}

std::string as_text(const Json& value) {
  return value.is_string() || value.is_null() ? std::string(plugbay::text_of(value))
                                              : plugbay::to_text(value);
}

const Json& Expression::locate(const Scope& scope, Json& scratch) const {
  if (kind == Kind::literal) return value;
  if (kind == Kind::name) return scope(word);
  if (kind != Kind::member) return scratch = operate(scope);
  const Json& owner = operands[0].locate(scope, scratch);
  const Json key = operands[1].evaluate(scope);
  if (owner.is_null()) return owner;  // as a step that was skipped is
  const Json* found = owner.is_object() ? owner.get_object().if_contains(as_text(key)) : nullptr;
  if (owner.is_array() && key.is_int64()) {
    const std::int64_t index = key.get_int64();
    found = owner.get_array().if_contains(
        static_cast<std::size_t>(index < 0 ? index + std::ssize(owner.get_array()) : index));
  }
  if (found != nullptr) return *found;
  refuse(word + " has no " + plugbay::to_text(key) +
         (owner.is_string() ? "; it is text, which json() reads" : ""));
}

Json Expression::operate(const Scope& scope) const {
  Json left_scratch;
  const Json& left = operands[0].locate(scope, left_scratch);
  if (kind == Kind::call) return apply_function(word, left);
  if (word == "not") return !is_true(left);
  if (word == "or" || word == "and")
    return is_true(left) == (word == "or") ? left : operands[1].evaluate(scope);
  Json right_scratch;
  const Json& right = operands[1].locate(scope, right_scratch);
  if (word == "in") return is_in(left, right);
  require_comparable(left, right, word != "==" && word != "!=");
  if (word == "==" || word == "!=") return are_equal(left, right) == (word == "==");
  if (word == "<" || word == ">=") return is_less(left, right) == (word == "<");
  return is_less(right, left) == (word == ">");
}

Json Expression::evaluate(const Scope& scope) const {
  Json scratch;
  return locate(scope, scratch);
}

void Expression::collect_names(std::set<std::string>& names) const {
  if (kind == Kind::name) names.insert(word);
  for (const Expression& operand : operands) operand.collect_names(names);
}

}  // namespace workflow
