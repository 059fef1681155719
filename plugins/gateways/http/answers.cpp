#include "gateways/http/answers.hpp"

#include "common/text.hpp"
#include "common/trace_context.hpp"

namespace gateway {
namespace {

int http_status_of(Status status) {
  switch (status) {
    case Status::invalid:
    case Status::unsupported:
      return 422;
    case Status::denied:
      return 403;
    case Status::not_found:
      return 404;
    case Status::wrong_state:
    case Status::stopped:
    case Status::cancelled:
    case Status::bad_plugin:
    case Status::over_budget:
    case Status::too_deep:
      return 409;
    case Status::too_large:
      return 413;
    case Status::full:
      return 429;
    case Status::closed:
    case Status::unreachable:
    case Status::journal_failed:
      return 503;
    case Status::timed_out:
      return 504;
    default:
      return 502;
  }
}

std::string_view code_of(int http_status) {
  switch (http_status) {
    case 401:
    case 403:
      return name_of(Status::denied);
    case 404:
      return name_of(Status::not_found);
    case 408:
      return name_of(Status::timed_out);
    case 413:
    case 431:
      return name_of(Status::too_large);
    case 429:
      return name_of(Status::full);
    case 503:
      return name_of(Status::closed);
    default:
      return name_of(Status::invalid);
  }
}

}  // namespace

Refusal::Refusal(int http_status, std::string_view why)
    : std::runtime_error(std::string(why)), status(http_status), code(code_of(http_status)) {}

Refusal::Refusal(Status cause, std::string_view why)
    : std::runtime_error(std::string(why)), status(http_status_of(cause)), code(name_of(cause)) {}

std::string Refusal::body() const {
  const JsonObject error{{"message", common::with_valid_utf8(what())},
                         {"type", status < 500 ? "invalid_request_error" : "server_error"},
                         {"param", nullptr},
                         {"code", code}};
  return plugbay::to_text(JsonObject{{"error", error}});
}

void Refusal::answer(Exchange& exchange) const {
  if (exchange.is_streaming) {
    exchange.event(body(), "error");
    return exchange.end_stream();
  }
  if (status == 429) exchange.add_header("Retry-After", "1");
  exchange.respond(status, json_type, body());
}

JsonObject object_in(const Exchange& exchange) try {
  if (exchange.body.empty()) return {};
  Json body = plugbay::parse_json(common::without_bom(exchange.body));
  if (!body.is_object()) throw Refusal(400, "the body is not a JSON object");
  return std::move(body.get_object());
} catch (const Error& error) {
  throw Refusal(400, std::string("the body is ") + error.what());
}

void allow_only(const JsonObject& body, std::initializer_list<std::string_view> keys) {
  for (const auto& member : body) {
    if (std::ranges::find(keys, std::string_view(member.key())) != keys.end()) continue;
    throw Refusal(400, "the body has no key " + common::quoted(member.key()) + "; its keys are " +
                           common::joined(keys, ", "));
  }
}

plugbay_origin send_for(Door& door, const ExchangePtr& exchange, std::string_view to,
                        const plugbay::Payload& payload, plugbay::Options options,
                        std::uint32_t flags, Door::Hearer hearer) {
  const auto cause = common::cause_in(exchange->header("traceparent").value_or(""));
  if (cause) options.cause = &*cause;
  const plugbay_origin sent = door.send(to, payload, options, flags, std::move(hearer));
  exchange->add_header("traceparent", common::traceparent_of(sent));
  if ((flags & PLUGBAY_REQUEST) != 0)
    exchange->on_gone = [&door, id = sent.id] { door.cancel(id); };
  return sent;
}

std::string aside_of(const Message& part) {
  if (part.metadata().empty()) return {};
  return std::string(plugbay::text_at(plugbay::Glance(part.metadata()), "aside"));
}

}  // namespace gateway
