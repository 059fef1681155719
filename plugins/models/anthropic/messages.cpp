#include "models/anthropic/messages.hpp"

#include <map>

namespace models::anthropic {
namespace {

using plugbay::integer_at;
using plugbay::items_at;
using plugbay::json_at;
using plugbay::text_at;

constexpr std::string_view dialect = "anthropic";
constexpr std::int64_t usual_max_tokens = 8192;

// The API takes nothing else, whatever the model wrote.
Json as_object(std::string_view arguments) try {
  Json parsed = plugbay::parse_json(arguments);
  return parsed.is_object() ? parsed : JsonObject();
} catch (const plugbay::Error&) {
  return JsonObject();
}

JsonArray blocks_of(const model::Turn& turn) {
  if (!items_at(turn.provider, dialect).empty()) return json_at(turn.provider, dialect).get_array();
  JsonArray blocks;
  if (turn.role == "tool") {
    blocks.emplace_back(JsonObject{{"type", "tool_result"},
                                   {"tool_use_id", turn.tool_call_id},
                                   {"content", turn.content},
                                   {"is_error", turn.is_error}});
  } else if (!turn.content.empty()) {
    blocks.emplace_back(JsonObject{{"type", "text"}, {"text", turn.content}});
  }
  for (const model::ToolCall& call : turn.tool_calls) {
    blocks.emplace_back(JsonObject{{"type", "tool_use"},
                                   {"id", call.id},
                                   {"name", call.name},
                                   {"input", as_object(call.arguments)}});
  }
  return blocks;
}

class MessagesReading final : public Reading {
 public:
  void take_whole(const Json& body) override {
    if (!json_at(body, "content").is_array())
      throw plugbay::Error(plugbay::Status::failed, "the model's answer has no content");
    take_start(body);
    for (const Json& block : items_at(body, "content"))
      take_block(static_cast<std::int64_t>(blocks_.size()), block);
    has_ended_ = true;
  }

  void take_event(const Json& event) override {
    const std::string_view type = text_at(event, "type");
    const std::int64_t index = integer_at(event, "index");
    if (type == "message_start") take_start(json_at(event, "message"));
    if (type == "content_block_start") take_block(index, json_at(event, "content_block"));
    if (type == "content_block_delta") take_delta(blocks_[index], json_at(event, "delta"));
    if (type == "message_delta") take_ending(json_at(event, "delta"), json_at(event, "usage"));
    if (type == "message_stop") has_ended_ = true;
  }

  void finish() override {
    if (!has_ended_) fail_as_cut();
    JsonArray kept;
    for (auto& [index, block] : blocks_) {
      if (!block.input.empty()) block.fields["input"] = as_object(block.input);
      const Json& whole = kept.emplace_back(std::move(block.fields));
      if (text_at(whole, "type") == "tool_use") {
        response.message.tool_calls.push_back(
            {std::string(text_at(whole, "id")), std::string(text_at(whole, "name")),
             block.input.empty() ? plugbay::to_text(json_at(whole, "input")) : block.input});
        if (response.finish == "stop") response.finish = "tool_calls";
      }
      if (text_at(whole, "type") == "text" && text_at(whole, "text").empty()) kept.pop_back();
    }
    response.message.provider.emplace_object()[dialect] = std::move(kept);
    response.usage.output_tokens = counts_["output_tokens"];
    response.usage.input_tokens = counts_["input_tokens"] + counts_["cache_creation_input_tokens"] +
                                  counts_["cache_read_input_tokens"];
  }

 private:
  struct Block {
    JsonObject fields;
    std::string input;
  };

  void take_start(const Json& message) {
    response.model = text_at(message, "model");
    take_ending(message, json_at(message, "usage"));
  }

  void take_block(std::int64_t index, const Json& block) {
    if (block.is_object()) blocks_[index].fields = block.get_object();
    if (text_at(block, "type") == "text") response.message.content += text_at(block, "text");
  }

  void take_delta(Block& block, const Json& delta) {
    for (const char* key : {"text", "thinking", "signature"}) {
      if (text_at(delta, key).empty()) continue;
      Json& field = block.fields[key];
      (field.is_string() ? field.get_string() : field.emplace_string()) += text_at(delta, key);
    }
    if (const Json& citation = json_at(delta, "citation"); citation.is_object()) {
      Json& all = block.fields["citations"];
      (all.is_array() ? all.get_array() : all.emplace_array()).push_back(citation);
    }
    block.input += text_at(delta, "partial_json");
    response.message.content += text_at(delta, "text");
  }

  // Each count is a running total.
  void take_ending(const Json& ending, const Json& usage) {
    for (const char* key : {"input_tokens", "cache_creation_input_tokens",
                            "cache_read_input_tokens", "output_tokens"}) {
      if (json_at(usage, key).is_number()) counts_[key] = integer_at(usage, key);
    }
    const std::string_view reason = text_at(ending, "stop_reason");
    if (reason == "max_tokens" || reason == "model_context_window_exceeded")
      response.finish = "length";
    if (reason == "refusal" || reason == "schema_enforcement_failed") response.finish = "refusal";
    if (reason == "pause_turn") response.finish = "pause";
  }

  std::map<std::int64_t, Block> blocks_;
  std::map<std::string_view, std::int64_t> counts_;
  bool has_ended_ = false;
};

}  // namespace

JsonObject body_of(const model::Request& request, bool streams) {
  JsonObject body{{"max_tokens", request.max_tokens.value_or(usual_max_tokens)}};
  std::string system;
  JsonArray messages;
  for (const model::Turn& turn : request.messages) {
    if (turn.role == "system") {
      system.append(system.empty() ? "" : "\n\n").append(turn.content);
      continue;
    }
    // The results of parallel calls must share one message.
    const std::string_view role = turn.role == "assistant" ? "assistant" : "user";
    for (Json& block : blocks_of(turn)) {
      if (messages.empty() || text_at(messages.back(), "role") != role)
        messages.emplace_back(JsonObject{{"role", role}, {"content", JsonArray()}});
      messages.back().at("content").as_array().push_back(std::move(block));
    }
  }
  body["messages"] = std::move(messages);
  if (!system.empty()) body["system"] = system;
  JsonArray tools;
  for (const plugbay::tool::Offer& tool : request.tools) {
    tools.emplace_back(JsonObject{
        {"name", tool.name}, {"description", tool.description}, {"input_schema", tool.schema}});
  }
  if (!tools.empty()) body["tools"] = std::move(tools);
  if (!request.schema.is_null()) {
    body["output_config"].emplace_object()["format"] =
        JsonObject{{"type", "json_schema"}, {"schema", request.schema}};
  }
  if (request.temperature) body["temperature"] = *request.temperature;
  if (streams) body["stream"] = true;
  return body;
}

std::unique_ptr<Reading> reading() {
  return std::make_unique<MessagesReading>();
}

}  // namespace models::anthropic
