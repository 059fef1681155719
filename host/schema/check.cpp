// Checks a value against a schema that has been read.
#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <unordered_set>

#include "schema/keywords.hpp"
#include "schema/schema.hpp"
#include "text/text.hpp"

namespace plugbay::schema {
namespace {

constexpr std::size_t most_violations = 8;
constexpr unsigned deepest_schema = 400;

struct Type {
  std::string_view name;
  std::string_view spoken;
  bool (*holds)(const Json&);
};

constexpr auto types = std::to_array<Type>({
    {"null", "null", [](const Json& value) { return value.is_null(); }},
    {"boolean", "true or false", [](const Json& value) { return value.is_bool(); }},
    {"string", "a string", [](const Json& value) { return value.is_string(); }},
    {"array", "a list", [](const Json& value) { return value.is_array(); }},
    {"object", "an object", [](const Json& value) { return value.is_object(); }},
    {"number", "a number", [](const Json& value) { return value.is_number(); }},
    {"integer", "an integer",
     [](const Json& value) {
       return value.is_double() ? value.get_double() == std::trunc(value.get_double())
                                : value.is_number();
     }},
});

// Wide enough to hold every 64-bit integer exactly.
long double number_of(const Json& value) {
  if (value.is_int64()) return static_cast<long double>(value.get_int64());
  if (value.is_uint64()) return static_cast<long double>(value.get_uint64());
  return value.get_double();
}

// Equal for values that JSON Schema calls equal: 1 and 1.0, or keys in another order.
std::string canonical(const Json& value) {
  std::vector<std::string> parts;
  if (const JsonArray* array = value.if_array()) {
    for (const Json& item : *array) parts.push_back(canonical(item));
    return fmt::format("[{}]", fmt::join(parts, ","));
  }
  if (const JsonObject* object = value.if_object()) {
    for (const auto& member : *object) {
      parts.push_back(boost::json::serialize(member.key()) + canonical(member.value()));
    }
    std::ranges::sort(parts);
    return fmt::format("{{{}}}", fmt::join(parts, ","));
  }
  return value.is_double() ? to_text(value.get_double() + 0.0) : to_text(value);
}

class Checker {
 public:
  Checker(const Json& root, const Patterns& patterns, std::size_t limit, unsigned depth)
      : root_(root), patterns_(patterns), limit_(limit), depth_(depth) {}

  std::vector<Violation> violations;

  void check(const Json& schema, const Json& value) {
    if (violations.size() >= limit_) return;
    if (schema.is_bool()) {
      if (!schema.get_bool()) report("is not allowed");
      return;
    }
    if (++depth_ > deepest_schema)
      throw Error(Status::invalid, "the schema refers to itself without end");
    const JsonObject& rules = schema.get_object();
    if (check_type(rules, value)) {
      check_choices(rules, value);
      check_combinations(rules, value);
      if (value.is_number()) check_number(rules, number_of(value));
      if (value.is_string()) check_string(rules, value.get_string());
      if (value.is_array()) check_array(rules, value.get_array());
      if (value.is_object()) check_object(rules, value);
    }
    --depth_;
  }

 private:
  void report(std::string problem) {
    if (violations.size() < limit_) violations.push_back({path_, std::move(problem)});
  }

  void check_child(std::string key, const Json& schema, const Json& value) {
    path_.push_back(std::move(key));
    check(schema, value);
    path_.pop_back();
  }

  void report_child(std::string_view key, std::string problem) {
    path_.emplace_back(key);
    report(std::move(problem));
    path_.pop_back();
  }

  bool passes(const Json& schema, const Json& value) const {
    Checker trial(root_, patterns_, 1, depth_);
    trial.check(schema, value);
    return trial.violations.empty();
  }

  bool check_type(const JsonObject& rules, const Json& value) {
    const Json* wanted = rules.if_contains("type");
    if (wanted == nullptr) return true;
    std::vector<std::string_view> allowed;
    for (const Json& name :
         wanted->is_array() ? std::span(wanted->get_array()) : std::span(wanted, 1)) {
      const Type& type =
          *std::ranges::find(types, std::string_view(name.get_string()), &Type::name);
      if (type.holds(value)) return true;
      allowed.push_back(type.spoken);
    }
    report(fmt::format("must be {}", fmt::join(allowed, " or ")));
    return false;
  }

  void check_choices(const JsonObject& rules, const Json& value) {
    if (const Json* only = rules.if_contains("const");
        only != nullptr && canonical(*only) != canonical(value)) {
      report("must be " + to_text(*only));
    }
    if (const Json* choices = rules.if_contains("enum")) {
      const JsonArray& list = choices->get_array();
      if (std::ranges::find(list, canonical(value), canonical) == list.end()) {
        report("must be one of " + text::shortened(to_text(*choices), 400));
      }
    }
  }

  void check_combinations(const JsonObject& rules, const Json& value) {
    const auto fits = [&](const Json& schema) { return passes(schema, value); };
    if (const Json* reference = rules.if_contains("$ref"))
      check(*resolve(root_, reference->get_string()), value);
    if (const Json* all = rules.if_contains("allOf")) {
      for (const Json& schema : all->get_array()) check(schema, value);
    }
    if (const Json* any = rules.if_contains("anyOf");
        any != nullptr && std::ranges::none_of(any->get_array(), fits)) {
      report("fits none of its allowed forms");
    }
    if (const Json* one = rules.if_contains("oneOf");
        one != nullptr && std::ranges::count_if(one->get_array(), fits) != 1) {
      report("must fit exactly one of its allowed forms");
    }
    if (const Json* none = rules.if_contains("not"); none != nullptr && fits(*none))
      report("has a form that is not allowed");
    if (const Json* condition = rules.if_contains("if")) {
      if (const Json* branch = rules.if_contains(fits(*condition) ? "then" : "else"))
        check(*branch, value);
    }
  }

  template <class Holds>
  void check_bound(const JsonObject& rules, const char* keyword, long double actual, Holds holds,
                   std::string_view before, std::string_view after = "") {
    const Json* bound = rules.if_contains(keyword);
    if (bound != nullptr && !holds(actual, number_of(*bound))) {
      report(fmt::format("must {} {}{}", before, to_text(*bound), after));
    }
  }

  void check_count(const JsonObject& rules, const char* least, const char* most, std::size_t count,
                   std::string_view things) {
    const auto actual = static_cast<long double>(count);
    check_bound(rules, least, actual, std::greater_equal(), "have at least", things);
    check_bound(rules, most, actual, std::less_equal(), "have at most", things);
  }

  void check_number(const JsonObject& rules, long double number) {
    check_bound(rules, "minimum", number, std::greater_equal(), "be at least");
    check_bound(rules, "maximum", number, std::less_equal(), "be at most");
    check_bound(rules, "exclusiveMinimum", number, std::greater(), "be more than");
    check_bound(rules, "exclusiveMaximum", number, std::less(), "be less than");
    const auto divides = [](long double value, long double step) {
      if (step == std::trunc(step)) return std::fmod(value, step) == 0;
      // Decimal fractions are not exact in binary.
      const auto times = static_cast<double>(value / step);
      return std::abs(times - std::round(times)) <= std::abs(times) * 1e-14;
    };
    check_bound(rules, "multipleOf", number, divides, "be a multiple of");
  }

  void check_string(const JsonObject& rules, std::string_view text) {
    const auto length =
        static_cast<std::size_t>(utf8::unchecked::distance(text.begin(), text.end()));
    check_count(rules, "minLength", "maxLength", length, " characters");
    const Json* pattern = rules.if_contains("pattern");
    if (pattern != nullptr && !patterns_.match(pattern->get_string(), text)) {
      report("must match " + text::quoted(pattern->get_string()));
    }
  }

  void check_array(const JsonObject& rules, const JsonArray& items) {
    check_count(rules, "minItems", "maxItems", items.size(), " items");
    const Json* first = rules.if_contains("prefixItems");
    const Json* rest = rules.if_contains("items");
    if (rest != nullptr && rest->is_array())
      first = std::exchange(rest, rules.if_contains("additionalItems"));
    for (std::size_t i = 0; i < items.size(); ++i) {
      const Json* schema =
          first != nullptr && i < first->get_array().size() ? &first->get_array()[i] : rest;
      if (schema != nullptr) check_child(std::to_string(i), *schema, items[i]);
    }
    if (const Json* wanted = rules.if_contains("contains")) {
      const auto found =
          std::ranges::count_if(items, [&](const Json& item) { return passes(*wanted, item); });
      if (found == 0 && !rules.contains("minContains")) report("lacks an item that it must have");
      check_count(rules, "minContains", "maxContains", static_cast<std::size_t>(found),
                  " items of the wanted form");
    }
    if (const Json* unique = rules.if_contains("uniqueItems");
        unique != nullptr && *unique == true) {
      std::unordered_set<std::string> distinct;
      for (const Json& item : items) distinct.insert(canonical(item));
      if (distinct.size() < items.size()) report("must not repeat an item");
    }
  }

  void check_required(const Json& keys, const JsonObject& object) {
    for (const Json& key : keys.get_array()) {
      if (!object.contains(key.get_string())) report_child(key.get_string(), "is missing");
    }
  }

  void check_object(const JsonObject& rules, const Json& value) {
    const JsonObject& object = value.get_object();
    check_count(rules, "minProperties", "maxProperties", object.size(), " keys");
    const Json* names = rules.if_contains("propertyNames");
    const Json* companions = rules.if_contains("dependentRequired");
    const Json* consequences = rules.if_contains("dependentSchemas");
    for (const auto& member : object) {
      if (violations.size() >= limit_) return;
      check_member(rules, object, member.key(), member.value());
      if (names != nullptr && !passes(*names, Json(member.key())))
        report_child(member.key(), "is not an allowed key");
      if (const Json* keys = member_of(companions, member.key())) check_required(*keys, object);
      if (const Json* schema = member_of(consequences, member.key())) check(*schema, value);
    }
    if (const Json* required = rules.if_contains("required")) check_required(*required, object);
  }

  static const Json* member_of(const Json* map, std::string_view key) {
    return map == nullptr ? nullptr : map->get_object().if_contains(key);
  }

  void check_member(const JsonObject& rules, const JsonObject& object, std::string_view key,
                    const Json& value) {
    const Json* properties = rules.if_contains("properties");
    bool known = false;
    if (const Json* schema = member_of(properties, key)) {
      known = true;
      check_child(std::string(key), *schema, value);
    }
    if (const Json* patterned = rules.if_contains("patternProperties")) {
      for (const auto& rule : patterned->get_object()) {
        if (!patterns_.match(rule.key(), key)) continue;
        known = true;
        check_child(std::string(key), rule.value(), value);
      }
    }
    const Json* others = rules.if_contains("additionalProperties");
    if (known || others == nullptr) return;
    if (*others != false) return check_child(std::string(key), *others, value);
    std::vector<std::string> keys;
    if (properties != nullptr) {
      for (const auto& property : properties->get_object()) {
        if (!object.contains(property.key())) keys.emplace_back(property.key());
      }
    }
    report_child(key, "is not a known key" + text::suggestion(key, keys));
  }

  const Json& root_;
  const Patterns& patterns_;
  std::size_t limit_;
  unsigned depth_;
  std::vector<std::string> path_;
};

}  // namespace

bool is_type_name(std::string_view name) {
  return std::ranges::find(types, name, &Type::name) != types.end();
}

std::vector<Violation> Schema::check(const Json& value) const {
  Checker checker(root(), *patterns_, most_violations, 0);
  try {
    checker.check(root(), value);
  } catch (const Error& error) {
    return {{{}, std::string("cannot be checked: ") + error.what()}};
  }
  return std::move(checker.violations);
}

}  // namespace plugbay::schema
