#include "gateways/http/messages.hpp"

#include "common/base64.hpp"
#include "common/raw_json.hpp"
#include "gateways/common/whole_characters.hpp"

namespace gateway {
namespace {

constexpr std::size_t longest_address = 255;
constexpr std::ptrdiff_t longest_session = 1024;
constexpr double longest_timeout_ms = 1e12;

struct Letter {
  Letter(const Exchange& exchange, const JsonObject& body) {
    const auto require = [](bool holds, const char* rule) {
      if (!holds) throw Refusal(400, rule);
    };
    const Json* const address = body.if_contains("to");
    require(address != nullptr && !plugbay::text_of(*address).empty(),
            R"("to" must be an address)");
    to = address->get_string();
    require(body.contains("payload"), R"("payload" is missing)");
    const Json& content = body.at("payload");
    payload = content.is_string()
                  ? plugbay::Payload(plugbay::text_of(content))
                  : plugbay::Payload::json(common::raw_member(exchange.body, "payload"));
    if (const Json* priority = body.if_contains("priority")) {
      constexpr std::array<std::string_view, 4> levels{"low", "normal", "high", "urgent"};
      const auto level = std::ranges::find(levels, plugbay::text_of(*priority)) - levels.begin();
      require(level < std::ssize(levels), R"("priority" must be low, normal, high or urgent)");
      options.priority = static_cast<plugbay::Priority>(PLUGBAY_LOW + level);
    }
    if (const Json* timeout = body.if_contains("timeout_ms")) {
      const double given = timeout->is_number() ? timeout->to_number<double>() : 0;
      require(given >= 1 && given <= longest_timeout_ms, R"("timeout_ms" must be from 1 to 10^12)");
      options.timeout = std::chrono::milliseconds(static_cast<std::int64_t>(given));
    }
    if (const Json* session = body.if_contains("session")) {
      const std::string_view name = plugbay::text_of(*session);
      require(!name.empty() && utf8::distance(name.begin(), name.end()) <= longest_session,
              R"("session" must be a text of 1 to 1024 characters)");
      options.metadata = metadata = plugbay::to_text(JsonObject{{"session", name}});
    }
    const Json* const stream = body.if_contains("stream");
    require(stream == nullptr || stream->is_bool(), R"("stream" must be true or false)");
    streams = stream != nullptr && stream->get_bool();
    if (to.size() > longest_address) throw Refusal(404, "there is no agent " + common::quoted(to));
  }
  Letter(const Letter&) = delete;
  Letter& operator=(const Letter&) = delete;

  std::string_view to;
  plugbay::Payload payload;
  std::string metadata;
  plugbay::Options options;
  bool streams = false;
};

std::string receipt(Id id, Id trace) {
  return plugbay::to_text(JsonObject{{"id", id.text()}, {"trace_id", trace.text()}});
}

std::string piece_of(const Message& reply, WholeCharacters* stream) {
  const bool is_binary = reply.content() == plugbay::Content::binary ||
                         (stream == nullptr && !common::is_utf8(reply.text()));
  const bool is_json = reply.content() == plugbay::Content::json;
  JsonObject piece{{"trace_id", reply.trace().text()},
                   {"from_agent", reply.from()},
                   {"content_type", is_binary ? "binary"
                                    : is_json ? "json"
                                              : "text"}};
  if (is_json)
    return common::with_member(plugbay::to_text(piece), "payload",
                               common::on_one_line(reply.text()));
  piece["payload"] = is_binary           ? common::base64(reply.text())
                     : stream != nullptr ? stream->take(reply.text(), !reply.is_part())
                                         : std::string(reply.text());
  return plugbay::to_text(piece);
}

}  // namespace

void serve_send(Door& door, const ExchangePtr& exchange) {
  const JsonObject body = object_in(*exchange);
  allow_only(body, {"to", "payload", "priority", "session", "timeout_ms"});
  const Letter letter(*exchange, body);
  send_for(door, exchange, letter.to, letter.payload, letter.options, 0,
           [exchange](const Message& safe) {
             if (!safe.ok()) return Refusal(safe.status(), safe.text()).answer(*exchange);
             exchange->respond(202, json_type, receipt(safe.parent(), safe.trace()));
           });
}

void serve_ask(Door& door, const ExchangePtr& exchange) {
  const JsonObject body = object_in(*exchange);
  allow_only(body, {"to", "payload", "priority", "session", "timeout_ms", "stream"});
  const Letter letter(*exchange, body);
  const auto hear = [&door, exchange,
                     text = std::make_shared<WholeCharacters>()](const Message& reply) {
    if (!reply.ok()) return Refusal(reply.status(), reply.text()).answer(*exchange);
    if (!exchange->is_streaming) return exchange->respond(200, json_type, piece_of(reply, nullptr));
    if (!reply.is_part()) {
      exchange->event(piece_of(reply, text.get()), "reply");
      return exchange->end_stream();
    }
    if (const std::string kind = aside_of(reply); !kind.empty()) {
      exchange->event(
          common::with_member(piece_of(reply, nullptr), "kind", plugbay::to_text(Json(kind))),
          "aside");
    } else {
      exchange->event(piece_of(reply, text.get()), "part");
    }
    exchange->when_drained([&door, request = reply.parent()] { door.read_part(request); });
  };
  const plugbay_origin sent =
      send_for(door, exchange, letter.to, letter.payload, letter.options,
               PLUGBAY_REQUEST | (letter.streams ? PLUGBAY_STREAM : 0), hear);
  if (letter.streams) exchange->event(receipt(sent.id, sent.trace), "started");
}

}  // namespace gateway
