#include "loader/metadata.hpp"

#include <fmt/format.h>

#include <plugbay/lookup.hpp>

#include "loader/refuse.hpp"
#include "text/json_syntax.hpp"
#include "text/text.hpp"

namespace plugbay::loader {
namespace {

// Other keys are let through: a later host may know them.
constexpr std::string_view metadata_schema = R"({
  "type": "object",
  "$defs": {"names": {"type": "array", "items": {"type": "string", "minLength": 1}}},
  "properties": {
    "description": {"type": "string"},
    "role": {"type": "string"},
    "effects": {"type": "boolean"},
    "repeatable": {"type": "boolean"},
    "approval": {"type": "boolean"},
    "declares_tools": {"type": "boolean"},
    "single": {"type": "boolean"},
    "metered": {"type": "boolean"},
    "independent_tasks": {"type": "boolean"},
    "max_concurrent_tasks": {"type": "integer", "minimum": 1},
    "protocols": {"$ref": "#/$defs/names"},
    "needs": {"$ref": "#/$defs/names"},
    "ports": {"type": "object", "properties": {
      "inputs": {"$ref": "#/$defs/names"},
      "outputs": {"$ref": "#/$defs/names"}}},
    "capabilities": {"type": "object", "properties": {
      "tags": {"$ref": "#/$defs/names"},
      "input_types": {"$ref": "#/$defs/names"},
      "output_types": {"$ref": "#/$defs/names"},
      "streaming": {"type": "boolean"},
      "tool_calling": {"type": "boolean"},
      "custom": {"type": "object"}}},
    "tools": {"type": "array", "items": {"type": "object", "required": ["schema"], "properties": {
      "name": {"type": "string", "minLength": 1},
      "description": {"type": "string"},
      "approval": {"type": "boolean"},
      "metadata": {"type": "object"}}}}}})";

Json parse(std::string_view json, std::string_view what) {
  if (json.empty()) return JsonObject();
  if (const std::string error = text::json_syntax_error(json); !error.empty()) {
    refuse(fmt::format("has {} that is not valid JSON: {}", what, error));
  }
  return parse_json(json);
}

schema::Schema read_schema(const Json& json, std::string_view what) {
  try {
    return schema::Schema(json);
  } catch (const Error& error) {
    refuse(fmt::format("has an unusable schema for {}: {}", what, error.what()));
  }
}

std::optional<std::vector<std::string>> names_at(const Json& json, std::string_view pointer) {
  boost::json::error_code error;
  const Json* list = json.find_pointer(pointer, error);
  if (list == nullptr) return std::nullopt;
  std::vector<std::string> names;
  for (const Json& name : list->as_array()) names.emplace_back(name.as_string());
  return names;
}

}  // namespace

Metadata::Metadata(const Description& description) {
  static const schema::Schema rules(parse_json(metadata_schema));
  const Json declared = parse(description.metadata, "metadata");
  if (const auto violations = rules.check(declared); !violations.empty()) {
    refuse("has wrong metadata: " + violations.front().text("it"));
  }
  json = declared.as_object();
  config = read_schema(parse(description.config_schema, "a config schema"), "its config");
  if (const Json* declared_role = json.if_contains("role")) role = declared_role->as_string();
  has_effects = flag_at(declared, "effects");
  repeatable = flag_at(declared, "repeatable");
  needs_approval = flag_at(declared, "approval");
  declares_tools = flag_at(declared, "declares_tools");
  is_single = flag_at(declared, "single");
  is_metered = flag_at(declared, "metered");
  has_independent_tasks = flag_at(declared, "independent_tasks");
  max_concurrent_tasks = static_cast<std::size_t>(integer_at(declared, "max_concurrent_tasks"));
  protocols = texts_at(declared, "protocols");
  needs = texts_at(declared, "needs");
  tags = names_at(declared, "/capabilities/tags").value_or(tags);
  input_ports = names_at(declared, "/ports/inputs");
  output_ports = names_at(declared, "/ports/outputs");

  JsonObject& capabilities = json.emplace("capabilities", JsonObject()).first->value().as_object();
  for (const char* list : {"tags", "input_types", "output_types"})
    capabilities.emplace(list, JsonArray());
  for (const char* flag : {"streaming", "tool_calling"}) capabilities.emplace(flag, false);
  capabilities.emplace("custom", JsonObject());

  if (!json.contains("tools")) return;
  std::vector<std::string> ports = input_ports.value_or(std::vector<std::string>());
  for (Json& tool : json["tools"].as_array()) {
    tool.as_object().emplace("name", description.name);
    const std::string name(tool.at("name").as_string());
    tools.push_back({name, read_schema(tool.at("schema"), "the tool " + text::quoted(name)),
                     flag_at(tool, "approval")});
    ports.push_back(name);
  }
  input_ports = std::move(ports);
}

}  // namespace plugbay::loader
