// The Model protocol, for callers and for models. See docs/protocols.md.
#pragma once

#include <plugbay/protocols/tool.hpp>

#include <functional>
#include <optional>

namespace plugbay::model {

constexpr std::string_view protocol = "model/1";
constexpr std::string_view embed_port = "embed";

struct ToolCall {
  std::string id;
  std::string name;
  std::string arguments;  // as the model wrote them, so perhaps not JSON
  Json provider = {};
};

struct Turn {
  std::string role;  // system, user, assistant or tool
  std::string content = {};
  std::vector<ToolCall> tool_calls = {};
  std::string tool_call_id = {};
  bool is_error = false;
  Json provider = {};  // to be handed back unchanged
};

struct Request {
  std::vector<Turn> messages = {};
  std::vector<tool::Offer> tools = {};
  Json schema = {};  // which the answer must fit
  std::optional<std::int64_t> max_tokens = {};
  std::optional<double> temperature = {};
  std::vector<std::string> needs = {};  // capabilities, for a router
};

struct Usage {
  std::int64_t input_tokens = 0;
  std::int64_t output_tokens = 0;
};

struct Response {
  Turn message = {"assistant"};
  std::string finish = "stop";  // or tool_calls, length, refusal or pause
  Usage usage = {};
  std::string model = {};

  // Neither the text nor the tool calls of such a response can be trusted.
  void throw_if_cut_short() const {
    if (finish == "length")
      throw Error(Status::too_large, "the model's answer was cut off at its limit of tokens");
    if (finish == "refusal") throw Error(Status::denied, "the model refused: " + message.content);
  }
};

struct Embeddings {
  std::vector<std::vector<float>> vectors = {};
  Usage usage = {};
  std::string model = {};
};

// Written straight to text, since every step of a conversation writes all of it again.
inline void append_json(std::string& out, const Turn& turn) {
  append_json_string(out += R"({"role":)", turn.role);
  append_json_string(out += R"(,"content":)", turn.content);
  for (const ToolCall& call : turn.tool_calls) {
    out += &call == turn.tool_calls.data() ? R"(,"tool_calls":[)" : ",";
    append_json_string(out += R"({"id":)", call.id);
    append_json_string(out += R"(,"name":)", call.name);
    append_json_string(out += R"(,"arguments":)", call.arguments);
    if (!call.provider.is_null()) plugbay::append_json(out += R"(,"provider":)", call.provider);
    out += &call == &turn.tool_calls.back() ? "}]" : "}";
  }
  if (!turn.tool_call_id.empty())
    append_json_string(out += R"(,"tool_call_id":)", turn.tool_call_id);
  if (turn.is_error) out += R"(,"is_error":true)";
  if (!turn.provider.is_null()) plugbay::append_json(out += R"(,"provider":)", turn.provider);
  out += '}';
}

inline void append_json(std::string& out, const tool::Offer& offer) {
  append_json_string(out += R"({"name":)", offer.name);
  append_json_string(out += R"(,"description":)", offer.description);
  plugbay::append_json(out += R"(,"schema":)", offer.schema);
  out += '}';
}

inline void append_list(std::string& out, const auto& turns_or_offers) {
  out += '[';
  for (const auto& each : turns_or_offers) append_json(out.back() == '[' ? out : out += ',', each);
  out += ']';
}

inline Turn read_turn(const Json& given) {
  Turn turn{std::string(text_at(given, "role")), std::string(text_at(given, "content"))};
  for (const Json& call : items_at(given, "tool_calls")) {
    const Json& arguments = json_at(call, "arguments");
    turn.tool_calls.push_back(
        {std::string(text_at(call, "id")), std::string(text_at(call, "name")),
         arguments.is_object() ? to_text(arguments) : std::string(text_of(arguments))});
    turn.tool_calls.back().provider = json_at(call, "provider");
  }
  turn.tool_call_id = text_at(given, "tool_call_id");
  turn.is_error = flag_at(given, "is_error");
  turn.provider = json_at(given, "provider");
  return turn;
}

inline JsonObject to_json(const Usage& usage) {
  return {{"input_tokens", usage.input_tokens}, {"output_tokens", usage.output_tokens}};
}

inline Usage read_usage(const Json& given) {
  return {integer_at(given, "input_tokens"), integer_at(given, "output_tokens")};
}

// The caller's side.

inline Payload payload_of(const Request& request) {
  std::string out;
  out.reserve(2048);
  append_list(out += R"({"messages":)", request.messages);
  if (!request.tools.empty()) append_list(out += R"(,"tools":)", request.tools);
  if (!request.schema.is_null()) plugbay::append_json(out += R"(,"schema":)", request.schema);
  if (request.max_tokens) out += R"(,"max_tokens":)" + std::to_string(*request.max_tokens);
  if (request.temperature) out += R"(,"temperature":)" + to_text(*request.temperature);
  if (!request.needs.empty())
    out += R"(,"needs":)" + to_text(JsonArray(request.needs.begin(), request.needs.end()));
  return Payload::json(std::move(out += '}'));
}

// A reply that is plain text counts as the content.
inline Response read_response(const Message& reply) {
  Response response;
  const Glance given(reply.content() == Content::json ? reply.text() : "null");
  if (!json_at(given, "message").is_object()) {
    response.message.content = reply.text();
    return response;
  }
  response.message = read_turn(json_at(given, "message"));
  response.message.role = "assistant";
  if (!text_at(given, "finish").empty()) response.finish = text_at(given, "finish");
  response.usage = read_usage(json_at(given, "usage"));
  response.model = text_at(given, "model");
  return response;
}

using OnText = std::function<void(std::string_view)>;

// Given `on_text`, it asks for a stream, and passes on all of the content as it comes.
inline Task<Response> chat(Context& ctx, std::string_view to, const Request& request,
                           OnText on_text = {}) {
  if (!on_text) {
    Answer answer = ctx.ask(to, payload_of(request));
    co_return read_response(co_await answer);
  }
  Stream stream = ctx.ask_stream(to, payload_of(request));
  std::string told;
  std::optional<Message> piece = co_await stream.next();
  for (; piece && piece->is_part(); piece = co_await stream.next()) {
    told += piece->text();
    on_text(piece->text());
  }
  Response response = piece ? read_response(*piece) : Response();
  std::string& content = response.message.content;
  if (!piece || piece->content() != Content::json) content.insert(0, told);
  // A call that was made again after a crash has gone its own way.
  const std::string rest = content.starts_with(told) ? content.substr(told.size()) : "\n" + content;
  if (!rest.empty()) on_text(rest);
  co_return response;
}

inline Task<Embeddings> embed(Context& ctx, std::string_view to,
                              const std::vector<std::string>& texts) {
  JsonObject request;
  request["texts"] = JsonArray(texts.begin(), texts.end());
  Answer answer = ctx.ask(std::string(to).append("/").append(embed_port), json(request));
  const Message reply = co_await answer;
  const Json given = parse_json(reply.text());
  Embeddings result;
  for (const Json& listed : items_at(given, "vectors")) {
    std::vector<float>& vector = result.vectors.emplace_back();
    for (const Json& each : items_of(listed))
      vector.push_back(static_cast<float>(each.to_number<double>()));
  }
  if (result.vectors.size() != texts.size())
    throw Error(Status::failed, "the model did not give one vector for each text");
  result.usage = read_usage(json_at(given, "usage"));
  result.model = text_at(given, "model");
  co_return result;
}

// The model's side.

// Any payload without "messages" is a user's words, and wants only words back.
struct Call {
  explicit Call(const Message& message) {
    const Glance given(message.content() == Content::json ? message.text() : "null");
    is_plain = !json_at(given, "messages").is_array();
    if (is_plain) {
      request.messages.push_back({"user", std::string(message.text())});
      return;
    }
    for (const Json& each : items_at(given, "messages")) {
      const Turn& turn = request.messages.emplace_back(read_turn(each));
      if (turn.role != "system" && turn.role != "user" && turn.role != "assistant" &&
          turn.role != "tool")
        throw Error(Status::invalid, "a message's role is system, user, assistant or tool");
      if (json_at(each, "content").is_structured())
        throw Error(Status::invalid, "a message's content is a string");
    }
    if (request.messages.empty()) throw Error(Status::invalid, "\"messages\" is empty");
    for (const Json& each : items_at(given, "tools")) {
      request.tools.push_back(
          {std::string(text_at(each, "name")), std::string(text_at(each, "description")), {}});
      request.tools.back().schema = json_at(each, "schema");
    }
    request.schema = json_at(given, "schema");
    if (const std::int64_t most = integer_at(given, "max_tokens"); most > 0)
      request.max_tokens = most;
    if (const Json& heat = json_at(given, "temperature"); heat.is_number())
      request.temperature = heat.to_number<double>();
    request.needs = texts_at(given, "needs");
  }

  Request request;
  bool is_plain = false;
};

inline std::vector<std::string> texts_to_embed(const Message& message) {
  const Json given = parse_json(message.text());
  std::vector<std::string> texts = texts_at(given, "texts");
  if (texts.empty() || std::ranges::any_of(texts, &std::string::empty))
    throw Error(Status::invalid, "\"texts\" must list one or more texts that are not empty");
  return texts;
}

// The metadata by which the host counts tokens against the trace's budget.
inline std::string cost_of(const Usage& usage) {
  return "{\"tokens\":" + std::to_string(usage.input_tokens + usage.output_tokens) +
         ",\"input_tokens\":" + std::to_string(usage.input_tokens) + "}";
}

// `streamed` is how much of the content has gone out as parts.
inline void answer(const Handle& host, const Message& message, bool is_plain,
                   const Response& response, std::size_t streamed = 0) {
  if (is_plain) {
    response.throw_if_cut_short();
    const std::string_view content = response.message.content;
    return host.reply_or_emit(message, "out", content.substr(std::min(streamed, content.size())),
                              cost_of(response.usage));
  }
  std::string out;
  append_json(out += R"({"message":)", response.message);
  append_json_string(out += R"(,"finish":)", response.finish);
  append_json_string(out += R"(,"model":)", response.model);
  plugbay::append_json(out += R"(,"usage":)", to_json(response.usage));
  host.reply_or_emit(message, "out", Payload::json(out += '}'), cost_of(response.usage));
}

inline void answer(const Handle& host, const Message& message, const Embeddings& embeddings) {
  std::string out =
      to_text(JsonObject{{"model", embeddings.model}, {"usage", to_json(embeddings.usage)}});
  out.back() = ',';
  out += "\"vectors\":[";
  for (const std::vector<float>& vector : embeddings.vectors) {
    out += out.back() == '[' ? "[" : ",[";
    for (const float number : vector) {
      // As a double, each would take twice the digits.
      std::array<char, 24> digits{};
      if (out.back() != '[') out += ',';
      out.append(digits.data(),
                 std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
    }
    out += ']';
  }
  host.reply_or_emit(message, "out", Payload::json(out + "]}"), cost_of(embeddings.usage));
}

}  // namespace plugbay::model
