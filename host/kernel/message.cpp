#include "kernel/message.hpp"

#include <cstring>
#include <new>

#include "kernel/lane_clock.hpp"
#include "kernel/message_pool.hpp"
#include "kernel/short_bytes.hpp"

namespace plugbay::kernel {
namespace {

// Copies it to `next` with a zero after it, and moves that on.
plugbay_bytes keep(plugbay_bytes bytes, char*& next) {
  if (bytes.size == 0) return PLUGBAY_LITERAL("");
  char* const copy = next;
  copy_bytes(copy, bytes.data, bytes.size);
  copy[bytes.size] = '\0';
  next += bytes.size + 1;
  return {copy, bytes.size};
}

}  // namespace

Message* Message::allocate(std::size_t text_size) {
  constexpr std::size_t terminators = 6;
  const std::size_t size = sizeof(Message) + text_size + terminators;
  const bool is_pooled = size <= MessagePool::block_size;
  return new (is_pooled ? MessagePool::here().take() : ::operator new(size)) Message(is_pooled);
}

[[gnu::noinline]] void Message::destroy(const Message* message) {
  const bool is_pooled = message->is_pooled_;
  message->~Message();
  void* const memory = const_cast<Message*>(message);
  is_pooled ? MessagePool::here().give(memory) : ::operator delete(memory);
}

MessagePtr Message::make(const plugbay_message& fields, const MessagePtr& payload_owner) {
  Message* const message =
      allocate(fields.from.size + fields.to.size + fields.port.size + fields.name.size +
               fields.metadata.size + (payload_owner ? 0 : fields.payload.size));
  static_cast<plugbay_message&>(*message) = fields;
  char* next = reinterpret_cast<char*>(message + 1);
  message->payload_owner_ = payload_owner;
  message->payload = payload_owner ? payload_owner->payload : keep(fields.payload, next);
  message->from = keep(fields.from, next);
  message->to = keep(fields.to, next);
  message->port = keep(fields.port, next);
  message->name = keep(fields.name, next);
  message->metadata = keep(fields.metadata, next);
  return {message, false};
}

MessagePtr Message::make(const Envelope& envelope, const plugbay_origin& cause,
                         const plugbay_outgoing& outgoing) {
  Message* const message = allocate(envelope.texts.size() + outgoing.name.size +
                                    outgoing.metadata.size + outgoing.payload.size);
  const Id id = new_id();
  message->size = sizeof(plugbay_message);
  message->kind = PLUGBAY_MAIL;
  message->origin = {id, Id(cause.id) ? Id(cause.trace) : id, 0, 0, 0};
  message->parent = cause.id;
  message->timestamp = LaneClock::here().wall_time();
  message->content = outgoing.content;
  message->priority = outgoing.priority;
  message->status = PLUGBAY_OK;
  message->reserved = 0;
  char* const texts = reinterpret_cast<char*>(message + 1);
  char* next = texts;
  for (const char *piece = envelope.texts.data(), *const end = piece + envelope.texts.size();
       piece != end; piece += Envelope::piece)
    next = static_cast<char*>(std::memcpy(next, piece, Envelope::piece)) + Envelope::piece;
  message->from = {texts, envelope.from_size};
  message->to = {texts + envelope.from_size + 1, envelope.to_size};
  message->port = {message->to.data + envelope.to_size + 1, envelope.port_size};
  message->payload = keep(outgoing.payload, next);
  message->name = keep(outgoing.name, next);
  message->metadata = keep(outgoing.metadata, next);
  return {message, false};
}

plugbay_message draft(std::int32_t kind, const plugbay_origin& cause, std::string_view from,
                      std::string_view to) {
  plugbay_message fields{};
  fields.size = sizeof fields;
  fields.kind = kind;
  fields.origin.id = new_id();
  fields.origin.trace = Id(cause.id) ? cause.trace : fields.origin.id;
  fields.parent = cause.id;
  fields.timestamp = LaneClock::here().wall_time();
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
