// Chat Completions.
#include "models/openai/apis.hpp"

namespace models::openai {
namespace {

using plugbay::append_json_string;
using plugbay::items_at;
using plugbay::json_at;
using plugbay::text_at;

constexpr std::string_view chat_dialect = "openai.chat";

// Ends the object that is open.
void hand_back(const Json& provider, std::string& out) {
  const Json& kept = json_at(provider, chat_dialect);
  if (!kept.is_object() || kept.get_object().empty()) return out.push_back('}');
  out.append(",").append(plugbay::to_text(kept), 1);
}

// Keeps the keys that are not the API's own, such as a thought's signature.
void keep_others(const Json& given, std::initializer_list<std::string_view> known, Json& provider) {
  if (!given.is_object()) return;
  for (const auto& member : given.get_object()) {
    const Json& value = member.value();
    if (value.is_null() || std::ranges::find(known, std::string_view(member.key())) != known.end())
      continue;
    if (provider.is_null()) provider.emplace_object()[chat_dialect].emplace_object();
    Json& kept = provider.at(chat_dialect).as_object()[member.key()];
    if (kept.is_string() && value.is_string() && member.key().starts_with("reasoning")) {
      kept.get_string() += value.get_string();
    } else if (kept.is_array() && value.is_array()) {
      for (const Json& item : value.get_array()) kept.get_array().push_back(item);
    } else {
      kept = value;
    }
  }
}

// Straight to text, since every step of a conversation writes all of it again.
void append_message(std::string& out, const model::Turn& turn) {
  append_json_string(out += R"({"role":)", turn.role);
  out += R"(,"content":)";
  turn.content.empty() && !turn.tool_calls.empty() ? void(out += "null")
                                                   : append_json_string(out, turn.content);
  if (turn.role == "tool") append_json_string(out += R"(,"tool_call_id":)", turn.tool_call_id);
  for (const model::ToolCall& call : turn.tool_calls) {
    out += &call == turn.tool_calls.data() ? R"(,"tool_calls":[)" : ",";
    append_json_string(out += R"({"type":"function","id":)", call.id);
    append_json_string(out += R"(,"function":{"name":)", call.name);
    append_json_string(out += R"(,"arguments":)", call.arguments);
    hand_back(call.provider, out += '}');
    if (&call == &turn.tool_calls.back()) out += ']';
  }
  hand_back(turn.provider, out);
}

class ChatReading final : public Reading {
 public:
  explicit ChatReading(std::string unique) : unique_(std::move(unique)) {}

  void take_whole(const Json& body) override {
    if (items_at(body, "choices").empty())
      throw plugbay::Error(plugbay::Status::failed, "the model's answer has no choices");
    take(body, "message");
    has_ended_ = true;
  }
  void take_event(const Json& event) override { take(event, "delta"); }
  void take_done() override { has_ended_ = true; }

  void finish() override {
    if (!has_ended_) fail_as_cut();
    std::vector<model::ToolCall>& calls = response.message.tool_calls;
    for (std::size_t i = 0; i < calls.size(); ++i) {
      if (calls[i].id.empty()) calls[i].id = "call_" + unique_ + std::to_string(i);
    }
    // Some servers say "stop" after tool calls.
    if (response.finish == "stop" && !calls.empty()) response.finish = "tool_calls";
  }

 private:
  void take(const Json& body, std::string_view key) {
    if (!text_at(body, "model").empty()) response.model = text_at(body, "model");
    if (const Json& usage = json_at(body, "usage"); usage.is_object()) {
      response.usage = {plugbay::integer_at(usage, "prompt_tokens"),
                        plugbay::integer_at(usage, "completion_tokens")};
    }
    if (items_at(body, "choices").empty()) return;
    const Json& choice = items_at(body, "choices").front();
    const Json& said = json_at(choice, key);
    response.message.content.append(text_at(said, "content")).append(text_at(said, "refusal"));
    for (const Json& part : items_at(said, "content"))
      response.message.content += text_at(part, "text");
    for (const Json& piece : items_at(said, "tool_calls")) take_call(piece, key == "message");
    keep_others(said, {"role", "content", "tool_calls", "refusal", "annotations", "function_call"},
                response.message.provider);
    const std::string_view reason = text_at(choice, "finish_reason");
    has_ended_ = has_ended_ || !reason.empty();
    if (reason == "length") response.finish = "length";
    if (reason == "content_filter" || !text_at(said, "refusal").empty())
      response.finish = "refusal";
  }

  void take_call(const Json& piece, bool is_whole) {
    std::vector<model::ToolCall>& calls = response.message.tool_calls;
    const Json& function = json_at(piece, "function");
    const std::size_t place = is_whole ? calls.size() : place_of(piece);
    if (place == calls.size()) {
      calls.emplace_back();
      indexes_.push_back(json_at(piece, "index"));
    }
    model::ToolCall& call = calls[place];
    if (call.id.empty()) call.id = text_at(piece, "id");
    if (call.name.empty()) call.name = text_at(function, "name");
    const Json& arguments = json_at(function, "arguments");
    call.arguments += arguments.is_object() ? plugbay::to_text(arguments)
                                            : std::string(plugbay::text_of(arguments));
    keep_others(piece, {"index", "id", "type", "function"}, call.provider);
  }

  // Servers leave indexes out, or give every call the same one, so an id decides where there is
  // one.
  std::size_t place_of(const Json& piece) const {
    const std::vector<model::ToolCall>& calls = response.message.tool_calls;
    const std::string_view id = text_at(piece, "id");
    const Json& index = json_at(piece, "index");
    const bool has_name = !text_at(json_at(piece, "function"), "name").empty();
    for (std::size_t place = calls.size(); place-- > 0;) {
      const bool same_index = index.is_null() ? !has_name : indexes_[place] == index;
      if (id.empty() || calls[place].id.empty() ? same_index : calls[place].id == id) return place;
    }
    return id.empty() && !has_name && !calls.empty() ? calls.size() - 1 : calls.size();
  }

  std::string unique_;
  JsonArray indexes_;
  bool has_ended_ = false;
};

}  // namespace

std::string chat_conversation(const model::Request& request) {
  std::string out = R"("messages":[)";
  for (const model::Turn& turn : request.messages)
    append_message(out.back() == '[' ? out : out += ',', turn);
  for (const plugbay::tool::Offer& tool : request.tools) {
    out += &tool == request.tools.data() ? R"(],"tools":[)" : ",";
    append_json_string(out += R"({"type":"function","function":{"name":)", tool.name);
    append_json_string(out += R"(,"description":)", tool.description);
    plugbay::append_json(out += R"(,"parameters":)", tool.schema);
    out += "}}";
  }
  return out += ']';
}

JsonObject chat_body(const model::Request& request, bool streams, const char* limit_key) {
  JsonObject body;
  if (!request.schema.is_null()) {
    body["response_format"] =
        JsonObject{{"type", "json_schema"},
                   {"json_schema", JsonObject{{"name", "answer"}, {"schema", request.schema}}}};
  }
  if (request.max_tokens) body[limit_key] = *request.max_tokens;
  if (request.temperature) body["temperature"] = *request.temperature;
  if (streams) {
    body["stream"] = true;
    body["stream_options"] = JsonObject{{"include_usage", true}};
  }
  return body;
}

std::unique_ptr<Reading> chat_reading(std::string unique) {
  return std::make_unique<ChatReading>(std::move(unique));
}

}  // namespace models::openai
