#include "common/mcp/wire.hpp"

#include "common/base64.hpp"
#include "common/http/syntax.hpp"
#include "common/raw_json.hpp"

namespace mcp {
namespace {

constexpr std::string_view encoded_start = "=?base64?";
constexpr std::string_view encoded_end = "?=";

std::string opening(std::string_view id) {
  std::string text = R"({"jsonrpc":"2.0")";
  if (!id.empty()) text.append(R"(,"id":)").append(id);
  return text;
}

void add_mirror(const Json& schema, const std::vector<std::string>* path,
                std::vector<Mirror>& all) {
  const std::string name(plugbay::text_at(schema, "x-mcp-header"));
  const std::string_view type = plugbay::text_at(schema, "type");
  if (path == nullptr || path->empty() || !http::is_token(name) ||
      (type != "string" && type != "integer" && type != "boolean"))
    common::refuse("its x-mcp-header " + common::quoted(name) + " is not valid there");
  const std::string header = "Mcp-Param-" + name;
  for (const Mirror& other : all) {
    if (common::lower(other.header) == common::lower(header))
      common::refuse("it has the x-mcp-header " + common::quoted(name) + " twice");
  }
  all.push_back({header, *path});
}

// The path is null once it has passed through anything but "properties".
void find_mirrors(const Json& schema, const std::vector<std::string>* path,
                  std::vector<Mirror>& all) {
  for (const Json& item : plugbay::items_of(schema)) find_mirrors(item, nullptr, all);
  if (!schema.is_object()) return;
  for (const auto& [keyword, value] : schema.get_object()) {
    if (keyword == "x-mcp-header") {
      add_mirror(schema, path, all);
    } else if (keyword == "properties" && value.is_object()) {
      for (const auto& [name, property] : value.get_object()) {
        std::vector<std::string> longer = path != nullptr ? *path : std::vector<std::string>();
        longer.emplace_back(name);
        find_mirrors(property, path != nullptr ? &longer : nullptr, all);
      }
    } else if (keyword != "default" && keyword != "examples" && keyword != "const" &&
               keyword != "enum") {
      find_mirrors(value, nullptr, all);
    }
  }
}

}  // namespace

bool has_handshake(std::string_view revision) {
  return std::ranges::find(handshake_revisions, revision) != handshake_revisions.end();
}

JsonObject identity() {
  return {{"name", "plugbay"}, {"version", PLUGBAY_VERSION}};
}

std::string request_text(std::string_view id, std::string_view method, std::string_view params) {
  std::string text = opening(id) + R"(,"method":)";
  plugbay::append_json_string(text, method);
  if (!params.empty()) text.append(R"(,"params":)").append(params);
  return text += '}';
}

std::string result_text(std::string_view id, std::string_view result) {
  return opening(id).append(R"(,"result":)").append(result).append("}");
}

std::string error_text(std::string_view id, int code, std::string_view message, Json data) {
  JsonObject error{{"code", code}, {"message", common::with_valid_utf8(message)}};
  if (!data.is_null()) error["data"] = std::move(data);
  return opening(id.empty() ? "null" : id) + R"(,"error":)" + plugbay::to_text(error) + '}';
}

std::string encoded_header_value(std::string_view text) {
  return std::string(encoded_start).append(common::base64(text)).append(encoded_end);
}

std::string header_value(std::string_view text) {
  const bool is_plain =
      std::ranges::all_of(text, [](unsigned char c) { return c >= ' ' && c < 0x7f; }) &&
      common::trimmed(text) == text &&
      !(text.starts_with(encoded_start) && text.ends_with(encoded_end));
  return is_plain ? std::string(text) : encoded_header_value(text);
}

std::optional<std::string> Mirror::value_in(const Json& arguments) const {
  const Json* value = &arguments;
  for (const std::string& key : path) value = &plugbay::json_at(*value, key);
  if (value->is_null() || value->is_structured()) return std::nullopt;
  return value->is_string() ? std::string(value->get_string()) : plugbay::to_text(*value);
}

std::vector<Mirror> mirrors_in(const Json& schema) {
  std::vector<Mirror> all;
  const std::vector<std::string> root;
  find_mirrors(schema, &root, all);
  return all;
}

}  // namespace mcp
