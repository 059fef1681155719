#include "gateways/http/chat.hpp"

#include <ctime>

#include "common/trace_context.hpp"
#include "gateways/common/whole_characters.hpp"
#include "gateways/http/chat_request.hpp"

namespace gateway {
namespace {

const plugbay::Profile& agent_named(const Catalog& catalog, std::string_view name) {
  const auto found = std::ranges::find(catalog.agents, name, &plugbay::Profile::address);
  if (found != catalog.agents.end()) return *found;
  throw Refusal(404, "there is no model " + common::quoted(name) +
                         "; the models are the agents under `expose` in the manifest");
}

JsonObject model_for(const plugbay::Profile& agent) {
  return {{"id", agent.address}, {"object", "model"}, {"created", 0}, {"owned_by", "plugbay"}};
}

class Completion {
 public:
  Completion(Door& door, ExchangePtr exchange, const ChatRequest& request, bool is_of_model)
      : door_(door),
        exchange_(std::move(exchange)),
        model_(request.model),
        streams_(request.streams),
        streams_usage_(request.streams_usage),
        is_of_model_(is_of_model) {}

  void hear(const Message& reply) try {
    id_ = "chatcmpl-" + common::hex_of(reply.parent());
    reply.throw_if_failed();
    reply.is_part() ? take_part(reply) : take_last(reply);
  } catch (const Error& error) {
    // The agent may have acted, so a client must not try again by itself.
    exchange_->add_header("x-should-retry", error.status() == Status::full ? "true" : "false");
    Refusal(error.status(), error.what()).answer(*exchange_);
  }

 private:
  void take_part(const Message& part) {
    if (aside_of(part).empty()) {
      said_ += part.text().size();
      write_chunk({{"content", characters_.take(part.text())}}, nullptr);
    } else {
      write_chunk({{"reasoning_content", common::with_valid_utf8(part.text())}}, nullptr);
    }
    exchange_->when_drained([&door = door_, request = part.parent()] { door.read_part(request); });
  }

  void take_last(const Message& reply) {
    std::string text(reply.text());
    Json finish = "stop";
    JsonObject extra;
    if (is_of_model_ && reply.content() == plugbay::Content::json) {
      const plugbay::model::Response response = plugbay::model::read_response(reply);
      text = response.message.content.substr(std::min(said_, response.message.content.size()));
      if (response.finish == "length") finish = "length";
      if (response.finish == "refusal") finish = "content_filter";
      const auto [in, out] = response.usage;
      extra["usage"] =
          JsonObject{{"prompt_tokens", in}, {"completion_tokens", out}, {"total_tokens", in + out}};
    }
    text = characters_.take(text, true);
    if (!streams_) {
      const JsonObject message{{"role", "assistant"}, {"content", text}};
      return exchange_->respond(200, json_type,
                                envelope("chat.completion", "message", message, finish, extra));
    }
    if (!text.empty() || !has_begun_) write_chunk({{"content", text}}, nullptr);
    write_chunk({}, finish);
    if (streams_usage_ && !extra.empty())
      exchange_->event(envelope("chat.completion.chunk", nullptr, {}, nullptr, extra), {});
    exchange_->event("[DONE]", {});
    exchange_->end_stream();
  }

  void write_chunk(JsonObject delta, const Json& finish) {
    if (!std::exchange(has_begun_, true)) delta["role"] = "assistant";
    exchange_->event(envelope("chat.completion.chunk", "delta", delta, finish, {}), {});
  }

  std::string envelope(const char* kind, const char* key, const JsonObject& content,
                       const Json& finish, JsonObject all) const {
    all.insert({{"id", id_}, {"object", kind}, {"created", created_}, {"model", model_}});
    JsonArray& choices = all["choices"].emplace_array();
    if (key != nullptr)
      choices.emplace_back(JsonObject{{"index", 0}, {key, content}, {"finish_reason", finish}});
    return plugbay::to_text(all);
  }

  Door& door_;
  ExchangePtr exchange_;
  std::string model_;
  bool streams_;
  bool streams_usage_;
  bool is_of_model_;
  std::string id_;
  std::int64_t created_ = std::time(nullptr);
  WholeCharacters characters_;
  std::size_t said_ = 0;
  bool has_begun_ = false;
};

}  // namespace

void serve_models(const Catalog& catalog, Exchange& exchange) {
  JsonArray all;
  for (const plugbay::Profile& agent : catalog.agents) all.emplace_back(model_for(agent));
  exchange.respond(200, json_type, plugbay::to_text(JsonObject{{"object", "list"}, {"data", all}}));
}

void serve_model(const Catalog& catalog, Exchange& exchange, std::string_view name) {
  exchange.respond(200, json_type, plugbay::to_text(model_for(agent_named(catalog, name))));
}

void serve_chat(Door& door, const Catalog& catalog, const ExchangePtr& exchange) {
  const ChatRequest request{Json(object_in(*exchange))};
  const bool is_model = agent_named(catalog, request.model).speaks(plugbay::model::protocol);
  const std::string question = request.question();
  const std::string metadata = is_model ? "" : request.metadata();
  const auto completion = std::make_shared<Completion>(door, exchange, request, is_model);
  exchange->may_stream = request.streams;
  send_for(door, exchange, request.model,
           is_model ? plugbay::model::payload_of(request.conversation) : plugbay::Payload(question),
           {.metadata = metadata}, PLUGBAY_REQUEST | (request.streams ? PLUGBAY_STREAM : 0),
           [completion](const Message& reply) { completion->hear(reply); });
}

}  // namespace gateway
