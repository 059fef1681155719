#include "manifest/to_json.hpp"

#include <algorithm>
#include <set>

#include "manifest/environment.hpp"
#include "manifest/values.hpp"
#include "text/json_syntax.hpp"
#include "text/text.hpp"

namespace plugbay::manifest {
namespace {

using schema::Facets;

bool is_json_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789+-.eE") == std::string_view::npos &&
         text::json_syntax_error(text).empty();
}

// "+5", "007" and ".5" are numbers to people, though not to JSON.
std::string as_json_number(std::string_view typed) {
  const bool negative = typed.starts_with('-');
  if (negative || typed.starts_with('+')) typed.remove_prefix(1);
  while (typed.size() > 1 && typed[0] == '0' && typed[1] >= '0' && typed[1] <= '9')
    typed.remove_prefix(1);
  return std::string(negative ? "-" : "") + (typed.starts_with('.') ? "0" : "") +
         std::string(typed);
}

std::string json_string(std::string_view text) {
  return boost::json::serialize(boost::json::string_view(text));
}

std::set<std::string_view> allowed_types(const Facets& facets) {
  std::set<std::string_view> types;
  for (const JsonObject* facet : facets) {
    const Json* type = facet->if_contains("type");
    if (type == nullptr) continue;
    if (type->is_string()) types.insert(type->get_string());
    if (const JsonArray* several = type->if_array()) {
      for (const Json& each : *several) types.insert(each.get_string());
    }
  }
  return types;
}

// The schema's own spelling of a key or choice that was typed in another letter case.
std::string_view respelt(std::string_view typed, const std::vector<std::string_view>& known) {
  if (std::ranges::find(known, typed) != known.end()) return typed;
  const auto same = std::ranges::find(known, text::lower(typed), text::lower);
  return same == known.end() ? typed : *same;
}

std::vector<std::string_view> choices(const Facets& facets) {
  std::vector<std::string_view> all;
  for (const JsonObject* facet : facets) {
    const Json* listed = facet->if_contains("enum");
    if (listed == nullptr) continue;
    for (const Json& choice : listed->get_array()) {
      if (choice.is_string()) all.emplace_back(choice.get_string());
    }
  }
  return all;
}

std::vector<std::string_view> property_names(const Facets& facets) {
  std::vector<std::string_view> all;
  for (const JsonObject* facet : facets) {
    const Json* properties = facet->if_contains("properties");
    if (properties == nullptr) continue;
    for (const auto& property : properties->get_object()) all.emplace_back(property.key());
  }
  return all;
}

class Converter {
 public:
  Converter(const schema::Schema& schema, Problems& problems)
      : schema_(schema), problems_(problems) {}

  JsonText result;

  void write(const Node& node, const Facets& facets) {
    const bool is_lone_item = node.kind == Node::Kind::scalar &&
                              allowed_types(facets) == std::set<std::string_view>{"array"};
    if (is_lone_item) {
      result.text += '[';
      write_scalar(node, schema_.item_facets(facets));
      result.text += ']';
      return;
    }
    if (node.kind == Node::Kind::map) return write_map(node, facets);
    if (node.kind != Node::Kind::list) return write_scalar(node, facets);
    const Facets item_facets = schema_.item_facets(facets);
    result.text += '[';
    for (const NodePtr& item : node.items) {
      if (&item != node.items.data()) result.text += ',';
      write(*item, item_facets);
    }
    result.text += ']';
  }

 private:
  void write_map(const Node& node, const Facets& facets) {
    const std::vector<std::string_view> known = property_names(facets);
    std::set<std::string_view> written;
    result.text += '{';
    for (const Entry& entry : node.entries) {
      const std::string_view key = respelt(entry.key, known);
      if (!written.empty()) result.text += ',';
      if (!written.insert(key).second)
        problems_.add(entry.where, text::quoted(key) + " is written twice");
      result.text += json_string(key) + ':';
      write(*entry.value, schema_.member_facets(facets, key));
    }
    result.text += '}';
  }

  void write_scalar(const Node& node, const Facets& facets) {
    Expanded expanded = expand(node, problems_);
    result.complete = result.complete && expanded.complete;
    std::ranges::move(expanded.from_environment, std::back_inserter(result.from_environment));
    const std::set<std::string_view> types = allowed_types(facets);
    // Inside [ ] and { } a variable has to be quoted, so there the quotes say nothing of its type.
    const bool may_convert = types.empty()            ? !node.quoted && !expanded.has_variables
                             : expanded.has_variables ? !types.contains("string")
                                                      : !node.quoted;
    std::string literal = may_convert ? literal_of(node, text::trimmed(expanded.text), types) : "";
    result.text += literal.empty() ? json_string(respelt(expanded.text, choices(facets))) : literal;
  }

  // The JSON for a scalar that is not text, or nothing.
  static std::string literal_of(const Node& node, std::string_view typed,
                                const std::set<std::string_view>& types) {
    if (node.kind == Node::Kind::null) {
      const bool is_word = !typed.empty() && types.contains("string") && !types.contains("null");
      return is_word ? "" : "null";
    }
    const std::string lowered = text::lower(typed);
    const bool is_strict_flag = lowered == "true" || lowered == "false";
    if (types.empty()) return is_strict_flag || is_json_number(typed) ? lowered : "";
    if (const auto flag = as_flag(typed);
        flag && types.contains("boolean") && (is_strict_flag || !types.contains("string"))) {
      return *flag ? "true" : "false";
    }
    if (!types.contains("number") && !types.contains("integer")) return "";
    const std::string number =
        types.contains("string") ? std::string(typed) : as_json_number(typed);
    return is_json_number(number) ? number : "";
  }

  const schema::Schema& schema_;
  Problems& problems_;
};

}  // namespace

JsonText to_json(const Node& node, const schema::Schema& schema, Problems& problems) {
  Converter converter(schema, problems);
  converter.write(node, schema.facets(schema.root()));
  return std::move(converter.result);
}

Position position_at(const Node& root, const std::vector<std::string>& path, Position fallback) {
  const Node* node = &root;
  for (const std::string& step : path) {
    const auto entry = std::ranges::find(node->entries, text::lower(step),
                                         [](const Entry& each) { return text::lower(each.key); });
    if (entry != node->entries.end()) {
      fallback = entry->where;
      node = entry->value.get();
    } else if (node->kind == Node::Kind::list) {
      node = node->items.at(std::stoul(step)).get();
      fallback = node->where;
    } else {
      break;
    }
  }
  return fallback;
}

}  // namespace plugbay::manifest
