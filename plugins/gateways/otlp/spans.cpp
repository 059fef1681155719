#include "gateways/otlp/spans.hpp"

#include "common/text.hpp"
#include "common/trace_context.hpp"
#include "gateways/otlp/names.hpp"

namespace telemetry {
namespace {

using plugbay::json_at;
using plugbay::text_at;
using plugbay::view;

enum SpanKind { internal = 1, server = 2, client = 3, producer = 4 };
constexpr int error_status = 2;
constexpr std::size_t longest_payload = 16U << 10U;
// The journal may have trimmed their replies.
constexpr std::size_t most_open = 100'000;

JsonObject any_value(const Json& value) {
  if (value.is_number()) return {{"intValue", plugbay::to_text(value)}};
  if (!value.is_array()) return {{"stringValue", common::with_valid_utf8(plugbay::text_of(value))}};
  JsonArray values;
  for (const Json& item : value.get_array()) values.emplace_back(any_value(item));
  return {{"arrayValue", JsonObject{{"values", std::move(values)}}}};
}

Json metadata_of(const plugbay_message& message) {
  return message.metadata.size == 0 ? Json() : plugbay::parse_json(view(message.metadata));
}

bool speaks(const Json& facts, std::string_view protocol) {
  const auto protocols = plugbay::items_at(facts, "protocols");
  return std::ranges::find(protocols, protocol, plugbay::text_of) != protocols.end() ||
         text_at(facts, "role") == protocol.substr(0, protocol.find('/'));
}

}  // namespace

JsonObject attribute(std::string_view key, const Json& value) {
  return {{"key", key}, {"value", any_value(value)}};
}

void Spans::take(const plugbay_message& message) {
  if (message.kind == PLUGBAY_REPLY) return take_reply(message);
  if (view(message.to) == "(unwired)") return;
  Span span{{{"traceId", common::hex_of(message.origin.trace)},
             {"spanId", common::span_of(message.origin.id)},
             {"startTimeUnixNano", std::to_string(message.timestamp)}}};
  if (plugbay::Id(message.parent)) span.fields["parentSpanId"] = common::span_of(message.parent);
  span.set("plugbay.from", view(message.from));
  span.set("plugbay.to", view(message.to));
  if (const Json metadata = metadata_of(message); !text_at(metadata, "session").empty())
    span.set(names::conversation, json_at(metadata, "session"));
  if (with_payloads_)
    span.set("plugbay.payload", common::head(view(message.payload), longest_payload));

  if ((message.origin.flags & PLUGBAY_REQUEST) == 0) {
    span.fields["name"] = (message.kind == PLUGBAY_TIMER ? "timer " : "send ") +
                          common::with_valid_utf8(view(message.to));
    span.fields["kind"] = int{producer};
    return end(std::move(span), message);
  }
  name_request(span, message);
  if (open_.size() >= most_open) open_.erase(open_.begin());
  open_.insert_or_assign(message.origin.id, std::move(span));
}

void Spans::name_request(Span& span, const plugbay_message& request) const {
  const Json& facts = facts_of_(view(request.to));
  const std::string_view port = view(request.port);
  std::string subject(view(request.to));
  const char* operation = names::invoke_agent;
  const char* key = names::agent;
  span.is_model = speaks(facts, "model/1");
  if (span.is_model) {
    operation = port == "embed" ? names::embeddings : names::chat;
    key = names::request_model;
    const std::string_view model = text_at(json_at(facts, "config"), "model");
    if (!model.empty()) subject = model;
  } else if (const Json& tools = json_at(facts, "tools"); tools.is_array()) {
    operation = names::execute_tool;
    key = names::tool;
    if (!port.empty() && tools.get_array().size() > 1) subject.append("/").append(port);
  } else if (text_at(facts, "plugin") == "workflow") {
    operation = names::invoke_workflow;
    key = names::workflow;
  }
  span.fields["name"] = common::with_valid_utf8(operation + (' ' + subject));
  span.fields["kind"] = int{span.is_model                      ? client
                            : view(request.from) == "external" ? server
                                                               : internal};
  span.set(names::operation, operation);
  span.set(key, subject);
  span.set(names::provider, span.is_model ? text_at(facts, "plugin") : "plugbay");
}

void Spans::take_reply(const plugbay_message& reply) {
  if ((reply.origin.flags & PLUGBAY_PART) != 0) return;
  const auto request = open_.extract(reply.parent);
  if (!request) return;
  Span& span = request.mapped();
  if (with_payloads_) span.set("plugbay.reply", common::head(view(reply.payload), longest_payload));
  // Its reason may quote a prompt.
  if (reply.status != PLUGBAY_OK) {
    span.fields["status"] = JsonObject{{"code", error_status}};
    span.set(names::error_type, name_of(static_cast<plugbay::Status>(reply.status)));
  }
  if (const Json cost = metadata_of(reply); json_at(cost, "input_tokens").is_number()) {
    const std::int64_t input = plugbay::integer_at(cost, "input_tokens");
    span.set(names::input_tokens, input);
    span.set(names::output_tokens, plugbay::integer_at(cost, "tokens") - input);
  }
  if (span.is_model && reply.content == PLUGBAY_JSON) {
    const plugbay::Glance response(view(reply.payload));
    if (!text_at(response, "model").empty())
      span.set(names::response_model, text_at(response, "model"));
    if (!text_at(response, "finish").empty())
      span.set(names::finish_reasons, JsonArray(1, Json(text_at(response, "finish"))));
  }
  end(std::move(span), reply);
}

void Spans::end(Span span, const plugbay_message& last) {
  // Each thread reads the clock only now and then, so a reply can seem the earlier.
  const std::int64_t start = std::stoll(span.fields["startTimeUnixNano"].get_string().c_str());
  span.fields["endTimeUnixNano"] = std::to_string(std::max(start, last.timestamp));
  span.fields["attributes"] = std::move(span.attributes);
  ended.emplace_back(std::move(span.fields));
}

}  // namespace telemetry
