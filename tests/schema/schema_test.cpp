#include "schema/schema.hpp"

#include "support/harness.hpp"

using namespace plugbay;
using namespace plugbay::test;

namespace {

std::string verdict(std::string_view rules, std::string_view value) {
  const auto violations = schema::Schema(parse_json(rules)).check(parse_json(value));
  return violations.empty() ? "ok" : violations.front().text("it");
}

}  // namespace

TEST_CASE("each keyword lets the right value through, and says what is wrong with another") {
  const std::vector<std::array<std::string_view, 4>> cases{
      {R"({"type": "integer"})", "1.0", "1.5", "it must be an integer"},
      {R"({"type": ["string", "null"]})", "null", "1", "it must be a string or null"},
      {R"({"enum": [1, {"a": 1, "b": 2}]})", R"({"b": 2.0, "a": 1})", "true",
       R"(it must be one of [1,{"a":1,"b":2}])"},
      {R"({"maximum": 9007199254740992})", "9007199254740992", "9007199254740993",
       "it must be at most 9007199254740992"},
      {R"({"exclusiveMinimum": 0.1})", "0.2", "0.1", "it must be more than 0.1"},
      {R"({"multipleOf": 0.1})", "0.3", "0.35", "it must be a multiple of 0.1"},
      {R"({"maxLength": 2})", R"("北京")", R"("abc")", "it must have at most 2 characters"},
      {R"({"pattern": "^.$"})", R"("é")", R"("a\nb")", R"(it must match "^.$")"},
      {R"({"items": {"required": ["a"]}})", R"([{"a": 1}])", R"([{"a": 1}, {}])",
       R"("1.a" is missing)"},
      {R"({"prefixItems": [true], "items": false})", "[1]", "[1, 2]", R"("1" is not allowed)"},
      {R"({"uniqueItems": true})", R"([1, "1"])", "[1, 1.0]", "it must not repeat an item"},
      {R"({"contains": {"const": 1}})", "[0, 1]", "[0]", "it lacks an item that it must have"},
      {R"({"properties": {"name": true}, "additionalProperties": false})", R"({"name": 1})",
       R"({"nmae": 1})", R"("nmae" is not a known key; did you mean "name"?)"},
      {R"({"dependentRequired": {"a": ["b"]}})", "{}", R"({"a": 1})", R"("b" is missing)"},
      {R"({"oneOf": [{"minimum": 0}, {"maximum": 5}]})", "9", "3",
       "it must fit exactly one of its allowed forms"},
      {R"({"if": {"type": "string"}, "else": {"not": {"const": 0}}})", "1", "0",
       "it has a form that is not allowed"},
      {R"({"type": "array", "items": {"$ref": "#"}})", "[[[]]]", "[[1]]",
       R"("0.0" must be a list)"},
  };
  for (const auto& each : cases) {
    CAPTURE(each[0]);
    CHECK(verdict(each[0], each[1]) == "ok");
    CHECK(verdict(each[0], each[2]) == each[3]);
  }
}

TEST_CASE("a schema that could not be checked in full is refused") {
  for (const char* rules : {R"({"type": "text"})", R"({"pattern": "("})",
                            R"({"$ref": "other.json"})", R"({"required": "a"})",
                            R"({"properties": {"a": {"unevaluatedProperties": false}}})", "3"}) {
    CHECK_MESSAGE(failure_of([&] { verdict(rules, "1"); }).status() == Status::invalid, rules);
  }
}

TEST_CASE("long text, costly patterns and endless references give a verdict, not a crash") {
  CHECK(verdict(R"({"pattern": "^[a-z]+$"})", '"' + std::string(1'000'000, 'a') + '"') == "ok");
  CHECK(mentions(verdict(R"({"pattern": "^(a+)+$"})", '"' + std::string(100, 'a') + "b\""),
                 "too costly"));
  CHECK(mentions(verdict(R"({"$ref": "#"})", "1"), "without end"));
}
