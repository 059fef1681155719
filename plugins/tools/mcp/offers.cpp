#include "tools/mcp/offers.hpp"

#include "common/http/syntax.hpp"
#include "common/text.hpp"

namespace mcp {
namespace {

using plugbay::json_at;
using plugbay::text_at;

constexpr std::size_t longest_name = 128;
// A description nests it three deeper.
constexpr std::size_t deepest_schema = plugbay::max_json_depth - 8;

// A server's word that a tool is harmless proves nothing, but its word that it writes can be taken.
bool admits_to_writing(const Json& hints) {
  return json_at(hints, "readOnlyHint") == false ||
         (plugbay::flag_at(hints, "destructiveHint") && !plugbay::flag_at(hints, "readOnlyHint"));
}

bool is_json_for(const std::string& text, const Json& value) try {
  return plugbay::parse_json(text) == value;
} catch (const plugbay::Error&) {
  return false;
}

}  // namespace

Offers::Offers(const JsonArray& listed, bool mirrors_arguments, const plugbay::Handle& host) {
  JsonArray declared;
  for (const Json& tool : listed) {
    const std::string_view name = text_at(tool, "name");
    const Json& schema = json_at(tool, "inputSchema");
    try {
      if (name.empty() || name.size() > longest_name || http::has_control_characters(name))
        common::refuse("its name cannot be used");
      if (!schema.is_object()) common::refuse("it has no inputSchema");
      plugbay::parse_json(plugbay::to_text(schema), deepest_schema);
      if (!mirrors.emplace(name, mirrors_arguments ? mirrors_in(schema) : std::vector<Mirror>())
               .second)
        continue;
      declared.emplace_back(JsonObject{
          {"name", name},
          {"description", text_at(tool, "description")},
          {"schema", schema},
          {"metadata", JsonObject{{"read_only", plugbay::flag_at(json_at(tool, "annotations"),
                                                                 "readOnlyHint")}}},
          {"approval", admits_to_writing(json_at(tool, "annotations"))}});
    } catch (const plugbay::Error& error) {
      host.warn("the tool " + common::quoted(name) + " is left out: " + error.what());
    }
  }
  declaration = plugbay::to_text(declared);
}

plugbay::Payload payload_of(const Json& result) {
  const std::span<const Json> blocks = plugbay::items_at(result, "content");
  std::vector<std::string_view> texts;
  for (const Json& block : blocks) {
    if (text_at(block, "type") == "text") texts.push_back(text_at(block, "text"));
  }
  std::string text = common::joined(texts, "\n");
  if (plugbay::flag_at(result, "isError"))
    throw std::runtime_error(text.empty() ? "the tool failed" : text);
  if (texts.size() < blocks.size()) {
    return plugbay::Payload::as(plugbay::Content::json,
                                plugbay::to_text(json_at(result, "content")), content_type);
  }
  const Json& structured = json_at(result, "structuredContent");
  if (structured.is_null()) return text;
  if (blocks.empty()) return plugbay::json(structured);
  const bool is_json = is_json_for(text, structured);
  return plugbay::Payload::as(is_json ? plugbay::Content::json : plugbay::Content::text,
                              std::move(text));
}

}  // namespace mcp
