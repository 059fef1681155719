// A message to send, in a manifest or a test.
#include "manifest/manifest.hpp"
#include "manifest/to_json.hpp"

namespace plugbay::manifest {

plugbay_outgoing Send::outgoing() const {
  return to_abi(to.text, Payload::as(content, payload, name),
                {.priority = priority, .timeout = timeout, .metadata = metadata});
}

void read_payload(const Value& value, Send& send, Problems& problems) {
  if (value.node().kind == Node::Kind::map || value.node().kind == Node::Kind::list) {
    send.payload = to_json(value.node(), schema::Schema(), problems).text;
    if (send.content == Content::text) send.content = Content::json;
  } else if (!value.node().text.empty()) {
    send.payload = value.word().value_or(Word()).text;
  }
}

std::optional<Send> read_send(const Value& value, Problems& problems) {
  Send send;
  bool names_receiver = false;
  const auto read_name = [&send](const Value& name) {
    if (!send.name.empty()) name.complain("a message has an event or a type, not both");
    send.name = name.word().value_or(Word()).text;
  };
  value.read_keys(
      "a message to send",
      {
          {"to",
           [&](const Value& to) {
             names_receiver = true;
             send.to = to.word().value_or(Word());
           }},
          {"payload", [&](const Value& payload) { read_payload(payload, send, problems); }},
          {"type", read_name},
          {"event",
           [&](const Value& event) {
             read_name(event);
             send.content = Content::event;
           }},
          {"priority",
           [&](const Value& priority) {
             const auto level = priority.choice({"low", "normal", "high", "urgent"}).value_or(1);
             send.priority = static_cast<Priority>(static_cast<int>(level) + PLUGBAY_LOW);
           }},
          {"timeout",
           [&](const Value& timeout) { send.timeout = timeout.duration().value_or(send.timeout); }},
      });
  if (!names_receiver) value.complain("this message needs a \"to\" key");
  return send.to.where.line > 0 ? std::optional(send) : std::nullopt;
}

}  // namespace plugbay::manifest
