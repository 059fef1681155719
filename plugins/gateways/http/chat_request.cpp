#include "gateways/http/chat_request.hpp"

#include <plugbay/protocols/reasoner.hpp>

#include "common/text.hpp"

namespace gateway {
namespace {

using plugbay::json_at;
using plugbay::text_at;
using plugbay::model::Turn;

// A message's metadata holds 64 KiB, to which a coordinator adds its own.
constexpr std::size_t history_bytes = 56U << 10U;

std::string text_in(const Json& content, const std::string& place) {
  if (content.is_string() || content.is_null()) return std::string(plugbay::text_of(content));
  if (!content.is_array()) throw Refusal(400, place + ".content must be a text or a list of parts");
  std::vector<std::string_view> texts;
  for (const Json& part : content.get_array()) {
    if (text_at(part, "type") != "text" || !json_at(part, "text").is_string())
      throw Refusal(400, place + ".content has a part that is not text, and agents take only text");
    texts.push_back(text_at(part, "text"));
  }
  return common::joined(texts, "\n");
}

std::size_t size_of(const Turn& turn) {
  return plugbay::to_text(JsonObject{{"role", turn.role}, {"content", turn.content}}).size() + 1;
}

auto last_of_user(const std::vector<Turn>& turns) {
  const auto last = std::ranges::find(turns.rbegin(), turns.rend(), "user", &Turn::role);
  if (last == turns.rend()) throw Refusal(400, "no message has the role \"user\"");
  return last;
}

}  // namespace

ChatRequest::ChatRequest(const Json& body)
    : model(text_at(body, "model")), streams(plugbay::flag_at(body, "stream")) {
  if (!json_at(body, "model").is_string()) throw Refusal(400, R"("model" must name an agent)");
  if (const Json& stream = json_at(body, "stream"); !stream.is_null() && !stream.is_bool())
    throw Refusal(400, R"("stream" must be true or false)");
  if (const Json& n = json_at(body, "n"); !n.is_null() && plugbay::integer_at(body, "n") != 1)
    throw Refusal(400, R"("n" can only be 1)");
  streams_usage = plugbay::flag_at(json_at(body, "stream_options"), "include_usage");
  std::size_t index = 0;
  for (const Json& message : plugbay::items_at(body, "messages")) {
    const std::string place = "messages[" + std::to_string(index++) + "]";
    const std::string role(text_at(message, "role"));
    const bool is_system = role == "system" || role == "developer";
    const bool is_result = role == "tool" || role == "function";
    if (!is_system && !is_result && role != "user" && role != "assistant")
      throw Refusal(400, place + ".role must be system, developer, user, assistant or tool");
    std::string text = text_in(json_at(message, "content"), place);
    // Its tools are its own, so the calls of other models' are left out.
    if (is_result || (text.empty() && role != "user")) continue;
    conversation.messages.push_back({is_system ? "system" : role, std::move(text)});
  }
  if (index == 0) throw Refusal(400, R"("messages" must list one message or more)");
  for (const char* key : {"max_tokens", "max_completion_tokens"}) {
    if (const std::int64_t most = plugbay::integer_at(body, key); most > 0)
      conversation.max_tokens = most;
  }
  if (const Json& heat = json_at(body, "temperature"); heat.is_number())
    conversation.temperature = heat.to_number<double>();
}

std::string ChatRequest::question() const {
  return last_of_user(conversation.messages)->content;
}

std::string ChatRequest::metadata() const {
  const std::vector<Turn>& turns = conversation.messages;
  plugbay::reasoner::Setting setting;
  std::size_t size = 0;
  for (const Turn& turn : turns) {
    if (turn.role != "system") continue;
    size += size_of(turn);
    setting.history.push_back({turn.role, turn.content});
  }
  if (size > history_bytes) throw Refusal(413, "the system messages are past the limit of 56 KiB");
  // As in a session, the oldest exchanges give way.
  const auto asked = std::prev(last_of_user(turns).base());
  auto first = asked;
  for (auto turn = asked; turn != turns.begin();) {
    if ((--turn)->role == "system") continue;
    size += size_of(*turn);
    if (size > history_bytes) break;
    if (turn->role == "user") first = turn;
  }
  for (; first != asked; ++first) {
    if (first->role != "system") setting.history.push_back({first->role, first->content});
  }
  return setting.metadata();
}

}  // namespace gateway
