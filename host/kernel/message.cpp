#include "kernel/message.hpp"

#include <algorithm>
#include <new>

#include "kernel/clock.hpp"

namespace plugbay::kernel {

MessagePtr Message::make(const plugbay_message& fields, const MessagePtr& payload_owner) {
  constexpr std::size_t terminators = 6;
  const std::size_t text_size = fields.from.size + fields.to.size + fields.port.size +
                                fields.name.size + fields.metadata.size +
                                (payload_owner ? 0 : fields.payload.size) + terminators;
  char* const memory = static_cast<char*>(::operator new(sizeof(Message) + text_size));
  auto* const message = new (memory) Message(fields);
  char* next = memory + sizeof(Message);
  const auto keep = [&next](plugbay_bytes& bytes) {
    char* const copy = next;
    next = std::copy_n(bytes.data, bytes.size, next);
    *next++ = '\0';
    bytes.data = copy;
  };
  if (payload_owner) {
    message->payload_owner_ = payload_owner;
    message->payload = payload_owner->payload;
  } else {
    keep(message->payload);
  }
  keep(message->from);
  keep(message->to);
  keep(message->port);
  keep(message->name);
  keep(message->metadata);
  return {message, false};
}

void Message::destroy(const Message* message) {
  message->~Message();
  ::operator delete(const_cast<Message*>(message));
}

plugbay_message draft(std::int32_t kind, const plugbay_origin& cause, std::string_view from,
                      std::string_view to) {
  plugbay_message fields{};
  fields.size = sizeof fields;
  fields.kind = kind;
  fields.origin.id = new_id();
  fields.origin.trace = Id(cause.id) ? cause.trace : fields.origin.id;
  fields.parent = cause.id;
  fields.timestamp = wall_time();
  fields.from = to_abi(from);
  fields.to = to_abi(to);
  return fields;
}

void fill(plugbay_message& fields, const plugbay_outgoing& outgoing) {
  fields.payload = outgoing.payload;
  fields.name = outgoing.name;
  fields.metadata = outgoing.metadata;
  fields.content = outgoing.content;
  fields.priority = outgoing.priority;
}

MessagePtr amended(const MessagePtr& message, std::uint32_t flags, std::int64_t deadline) {
  plugbay_message fields = static_cast<const plugbay_message&>(*message);
  fields.origin.flags |= flags;
  fields.origin.deadline = deadline;
  MessagePtr copy = Message::make(fields, message);
  copy->abandoned = message->abandoned.load();
  return copy;
}

MessagePtr make_wake(Id wait) {
  plugbay_message fields{};
  fields.size = sizeof fields;
  fields.kind = PLUGBAY_WAKE;
  fields.parent = wait;
  return Message::make(fields);
}

}  // namespace plugbay::kernel
