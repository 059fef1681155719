#include "journal/entry.hpp"

#include <fmt/format.h>

#include <plugbay/id.hpp>

#include "journal/records.hpp"
#include "kernel/abroad.hpp"
#include "kernel/address.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay::journal {
namespace {

JsonObject metadata_of(const plugbay_message& message) {
  JsonObject metadata;
  if (message.metadata.size > 0) {
    Json stored = parse_json(view(message.metadata));
    if (!stored.is_object()) {
      throw Error(Status::journal_failed,
                  "the metadata of message " + Id(message.origin.id).text() + " is no JSON object");
    }
    metadata = std::move(stored.get_object());
  }
  if (message.name.size > 0) metadata["name"] = text::with_valid_utf8(view(message.name));
  if (message.port.size > 0) metadata["port"] = text::with_valid_utf8(view(message.port));
  if ((message.origin.flags & PLUGBAY_REQUEST) != 0) metadata["request"] = true;
  if ((message.origin.flags & PLUGBAY_PART) != 0) metadata["part"] = true;
  if (message.kind == PLUGBAY_TIMER) metadata["timer"] = true;
  if (const auto status = static_cast<Status>(message.status); status != Status::ok) {
    metadata["error"] = name_of(status);
    metadata["error_kind"] = name_of(kind_of(status));
  }
  return metadata;
}

}  // namespace

std::string_view type_name(const plugbay_message& message) {
  if (message.kind == PLUGBAY_REPLY) return message.status == PLUGBAY_OK ? "result" : "error";
  const bool is_signal =
      message.content == PLUGBAY_EVENT &&
      (view(message.name) == shutdown_event || view(message.name) == kernel::cancel_event);
  return message.kind == PLUGBAY_TIMER || is_signal ? "control" : "task";
}

std::string_view content_name(std::int32_t content) {
  switch (content) {
    case PLUGBAY_TEXT:
      return "text";
    case PLUGBAY_JSON:
      return "json";
    case PLUGBAY_EVENT:
      return "event";
    default:
      return "binary";
  }
}

std::string_view priority_name(std::int32_t priority) {
  switch (priority) {
    case PLUGBAY_LOW:
      return "low";
    case PLUGBAY_HIGH:
      return "high";
    case PLUGBAY_URGENT:
      return "urgent";
    default:
      return "normal";
  }
}

JsonObject to_json(const plugbay_message& message) {
  const std::string_view payload = view(message.payload);
  const bool as_text = message.content != PLUGBAY_BINARY && text::is_utf8(payload);
  JsonObject metadata = metadata_of(message);
  if (!as_text) metadata["payload_encoding"] = "base64";
  const Id parent = message.parent;
  JsonObject entry;
  entry["id"] = Id(message.origin.id).text();
  entry["type"] = type_name(message);
  entry["from_agent"] = text::with_valid_utf8(view(message.from));
  entry["to_agent"] = text::with_valid_utf8(view(message.to));
  entry["payload"] = as_text ? std::string(payload) : text::base64(payload);
  entry["content_type"] = content_name(message.content);
  entry["priority"] = priority_name(message.priority);
  entry["trace_id"] = Id(message.origin.trace).text();
  entry["parent_message_id"] = parent ? Json(parent.text()) : Json();
  entry["timestamp"] = text::iso_time(message.timestamp);
  entry["metadata"] = std::move(metadata);
  return entry;
}

JsonObject to_json(const DeadLetter& letter) {
  JsonObject json = to_json(letter.message);
  json["agent"] = letter.agent;
  json["error"] = name_of(letter.status);
  json["reason"] = text::with_valid_utf8(letter.reason);
  json["failed_at"] = text::iso_time(letter.time);
  return json;
}

std::string route(const plugbay_message& message) {
  return text::printable(fmt::format("{} -> {}", view(message.from),
                                     kernel::with_port(view(message.to), view(message.port))));
}

std::string summary(const plugbay_message& message, std::size_t width) {
  std::string line = message.content == PLUGBAY_BINARY
                         ? fmt::format("({}, binary)", text::size_text(message.payload.size))
                         : text::shortened(view(message.payload), width);
  if (message.name.size > 0) line = fmt::format("[{}] {}", view(message.name), line);
  return text::printable(text::trimmed(line));
}

}  // namespace plugbay::journal
