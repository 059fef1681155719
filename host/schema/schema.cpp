// Reads a schema, and refuses one that could not be checked in full.
#include "schema/schema.hpp"

#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>
#include <array>
#include <set>

#include "schema/keywords.hpp"
#include "text/text.hpp"

namespace plugbay::schema {
namespace {

constexpr std::array one_schema{"additionalProperties",
                                "additionalItems",
                                "propertyNames",
                                "items",
                                "contains",
                                "not",
                                "if",
                                "then",
                                "else"};
constexpr std::array schema_lists{"allOf", "anyOf", "oneOf", "prefixItems", "items"};
constexpr std::array schema_maps{"properties", "patternProperties", "dependentSchemas"};
constexpr std::array numbers{"minimum",    "maximum",       "exclusiveMinimum", "exclusiveMaximum",
                             "multipleOf", "minLength",     "maxLength",        "minItems",
                             "maxItems",   "minProperties", "maxProperties",    "minContains",
                             "maxContains"};
constexpr std::array unsupported{"unevaluatedProperties", "unevaluatedItems", "$dynamicRef",
                                 "$recursiveRef", "dependencies"};

bool among(const auto& keywords, std::string_view keyword) {
  return std::ranges::find(keywords, keyword) != keywords.end();
}

bool is_string_list(const Json& value) {
  return value.is_array() && std::ranges::all_of(value.get_array(), &Json::is_string);
}

std::wstring wide(std::string_view text) {
  std::wstring characters;
  utf8::utf8to32(text.begin(), text.end(), std::back_inserter(characters));
  return characters;
}

class Survey {
 public:
  Survey(const Json& root, Patterns& patterns) : root_(root), patterns_(patterns) {}

  void visit(const Json& schema) {
    if (schema.is_bool() || !seen_.insert(&schema).second) return;
    if (!schema.is_object()) throw Error(Status::invalid, "a schema is an object, true or false");
    for (const auto& member : schema.get_object()) {
      if (among(unsupported, member.key())) {
        throw Error(Status::invalid, text::quoted(member.key()) + " is not supported");
      }
      if (!visit_keyword(member.key(), member.value())) {
        throw Error(Status::invalid,
                    text::quoted(member.key()) + " has a value that it cannot have");
      }
    }
  }

 private:
  bool visit_keyword(std::string_view keyword, const Json& value) {
    if (among(schema_lists, keyword) && value.is_array()) {
      for (const Json& item : value.get_array()) visit(item);
    } else if (among(one_schema, keyword)) {
      visit(value);
    } else if (among(schema_maps, keyword) && value.is_object()) {
      for (const auto& member : value.get_object()) {
        if (keyword == "patternProperties") patterns_.add(member.key());
        visit(member.value());
      }
    } else if (keyword == "pattern" && value.is_string()) {
      patterns_.add(value.get_string());
    } else if (keyword == "$ref" && value.is_string()) {
      const Json* target = resolve(root_, value.get_string());
      if (target == nullptr) {
        throw Error(Status::invalid,
                    text::quoted(value.get_string()) + " is not a place in this schema");
      }
      visit(*target);
    } else {
      return is_valid_leaf(keyword, value);
    }
    return true;
  }

  static bool is_valid_leaf(std::string_view keyword, const Json& value) {
    const auto names_type = [](const Json& name) {
      return name.is_string() && is_type_name(name.get_string());
    };
    if (keyword == "type") {
      return value.is_array() ? std::ranges::all_of(value.get_array(), names_type)
                              : names_type(value);
    }
    if (keyword == "dependentRequired") {
      return value.is_object() && std::ranges::all_of(value.get_object(), [](const auto& member) {
               return is_string_list(member.value());
             });
    }
    if (keyword == "required") return is_string_list(value);
    if (keyword == "enum") return value.is_array();
    if (among(numbers, keyword)) return value.is_number();
    return !among(schema_lists, keyword) && !among(schema_maps, keyword) && keyword != "pattern" &&
           keyword != "$ref";
  }

  const Json& root_;
  Patterns& patterns_;
  std::set<const Json*> seen_;
};

}  // namespace

void Patterns::add(std::string_view pattern) {
  // As in JavaScript: ^ and $ are the ends of the text, and a dot stops at a newline.
  const boost::wregex regex(wide(pattern), boost::regex::ECMAScript | boost::regex::no_mod_m |
                                               boost::regex::no_mod_s | boost::regex::no_except);
  if (regex.status() != 0) {
    throw Error(Status::invalid, text::quoted(pattern) + " is not a regular expression");
  }
  compiled_.emplace(pattern, regex);
}

bool Patterns::match(std::string_view pattern, std::string_view text) const {
  try {
    return boost::regex_search(wide(text), compiled_.find(pattern)->second);
  } catch (const std::runtime_error&) {
    throw Error(Status::invalid, "a text is too costly to match against " + text::quoted(pattern));
  }
}

const Json* resolve(const Json& root, std::string_view reference) {
  if (!reference.starts_with('#')) return nullptr;
  boost::json::error_code error;
  return root.find_pointer(reference.substr(1), error);
}

std::string Violation::text(std::string_view whole) const {
  const std::string place = fmt::format("{}", fmt::join(path, "."));
  return fmt::format("{} {}", path.empty() ? std::string(whole) : text::quoted(place), problem);
}

Schema::Schema(Json document) : document_(std::make_shared<Json>(std::move(document))) {
  auto patterns = std::make_shared<Patterns>();
  Survey(*document_, *patterns).visit(*document_);
  patterns_ = std::move(patterns);
}

Facets Schema::facets(const Json& schema) const {
  Facets found;
  const auto add = [&found](const Json& facet) {
    const JsonObject* object = facet.if_object();
    if (object != nullptr && std::ranges::find(found, object) == found.end())
      found.push_back(object);
  };
  add(schema);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const JsonObject& facet = *found[i];
    if (const Json* reference = facet.if_contains("$ref"))
      add(*resolve(root(), reference->as_string()));
    for (const char* keyword : {"allOf", "anyOf", "oneOf"}) {
      if (const Json* list = facet.if_contains(keyword))
        std::ranges::for_each(list->as_array(), add);
    }
  }
  return found;
}

Facets Schema::member_facets(const Facets& of_object, std::string_view key) const {
  Facets found;
  for (const JsonObject* facet : of_object) {
    const Json* properties = facet->if_contains("properties");
    const Json* child = properties != nullptr ? properties->get_object().if_contains(key) : nullptr;
    if (child == nullptr) child = facet->if_contains("additionalProperties");
    if (child != nullptr) std::ranges::copy(facets(*child), std::back_inserter(found));
  }
  return found;
}

Facets Schema::item_facets(const Facets& of_array) const {
  Facets found;
  for (const JsonObject* facet : of_array) {
    if (const Json* child = facet->if_contains("items"))
      std::ranges::copy(facets(*child), std::back_inserter(found));
  }
  return found;
}

}  // namespace plugbay::schema
