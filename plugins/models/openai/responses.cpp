// The Responses API. Nothing is stored at the provider, so each turn's items go back with the next.
#include "models/openai/apis.hpp"

namespace models::openai {
namespace {

using plugbay::items_at;
using plugbay::json_at;
using plugbay::text_at;

constexpr std::string_view responses_dialect = "openai.responses";

void add_items(const model::Turn& turn, JsonArray& input) {
  if (const auto kept = items_at(turn.provider, responses_dialect); !kept.empty()) {
    input.insert(input.end(), kept.begin(), kept.end());
    return;
  }
  if (turn.role == "tool") {
    input.emplace_back(JsonObject{{"type", "function_call_output"},
                                  {"call_id", turn.tool_call_id},
                                  {"output", turn.content}});
  } else if (!turn.content.empty() || turn.tool_calls.empty()) {
    input.emplace_back(JsonObject{{"role", turn.role}, {"content", turn.content}});
  }
  for (const model::ToolCall& call : turn.tool_calls) {
    input.emplace_back(JsonObject{{"type", "function_call"},
                                  {"call_id", call.id},
                                  {"name", call.name},
                                  {"arguments", call.arguments}});
  }
}

class ResponsesReading final : public Reading {
 public:
  void take_whole(const Json& body) override {
    throw_if_error(body);
    const std::string_view status = text_at(body, "status");
    if (status == "failed" || status == "cancelled" ||
        !(json_at(body, "output").is_array() || !items_.empty()))
      throw plugbay::Error(plugbay::Status::failed, "the model's response has no output");
    if (!items_at(body, "output").empty()) items_ = json_at(body, "output").get_array();
    std::string content;
    for (const Json& item : items_) take_item(item, content);
    if (content.starts_with(response.message.content))
      response.message.content = std::move(content);
    response.message.provider.emplace_object()[responses_dialect] = std::move(items_);
    response.model = text_at(body, "model");
    response.usage = model::read_usage(json_at(body, "usage"));
    if (status == "incomplete") {
      const bool is_filtered =
          text_at(json_at(body, "incomplete_details"), "reason") == "content_filter";
      response.finish = is_filtered ? "refusal" : "length";
    }
    has_ended_ = true;
  }

  void take_event(const Json& event) override {
    const std::string_view type = text_at(event, "type");
    if (type == "response.output_text.delta") response.message.content += text_at(event, "delta");
    if (type == "response.output_item.done") items_.push_back(json_at(event, "item"));
    if (type == "response.completed" || type == "response.incomplete" || type == "response.failed")
      take_whole(json_at(event, "response"));
  }

  void finish() override {
    if (!has_ended_) fail_as_cut();
  }

 private:
  void take_item(const Json& item, std::string& content) {
    if (text_at(item, "type") == "function_call") {
      response.message.tool_calls.push_back({std::string(text_at(item, "call_id")),
                                             std::string(text_at(item, "name")),
                                             std::string(text_at(item, "arguments"))});
      response.finish = "tool_calls";
    }
    if (text_at(item, "type") != "message") return;
    for (const Json& part : items_at(item, "content")) {
      content.append(text_at(part, "text")).append(text_at(part, "refusal"));
      if (text_at(part, "type") == "refusal") response.finish = "refusal";
    }
  }

  JsonArray items_;
  bool has_ended_ = false;
};

}  // namespace

JsonObject responses_body(const model::Request& request, bool streams) {
  JsonObject body{{"store", false}};
  body["include"].emplace_array().emplace_back("reasoning.encrypted_content");
  JsonArray& input = body["input"].emplace_array();
  for (const model::Turn& turn : request.messages) add_items(turn, input);
  JsonArray tools;
  for (const plugbay::tool::Offer& tool : request.tools) {
    // Strict mode, the default here, would make every optional argument required.
    tools.emplace_back(JsonObject{{"type", "function"},
                                  {"name", tool.name},
                                  {"description", tool.description},
                                  {"parameters", tool.schema},
                                  {"strict", false}});
  }
  if (!tools.empty()) body["tools"] = std::move(tools);
  if (!request.schema.is_null()) {
    body["text"].emplace_object()["format"] = JsonObject{
        {"type", "json_schema"}, {"name", "answer"}, {"schema", request.schema}, {"strict", false}};
  }
  if (request.max_tokens) body["max_output_tokens"] = *request.max_tokens;
  if (request.temperature) body["temperature"] = *request.temperature;
  if (streams) body["stream"] = true;
  return body;
}

std::unique_ptr<Reading> responses_reading() {
  return std::make_unique<ResponsesReading>();
}

}  // namespace models::openai
