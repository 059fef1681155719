#include "kernel/message.hpp"

#include <cstring>
#include <new>
#include <span>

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
  // All is read before anything is written, so that no read has to wait for a write.
  const plugbay_outgoing given = outgoing;
  const std::size_t from_size = envelope.from_size;
  const std::size_t to_size = envelope.to_size;
  const std::size_t port_size = envelope.port_size;
  const std::span envelope_texts(envelope.texts.data(), envelope.texts.size());
  const Id parent = cause.id;
  const Id id = new_id();
  const Id trace = parent ? Id(cause.trace) : id;
  const std::int64_t timestamp = LaneClock::here().wall_time();

  Message* const message = allocate(envelope_texts.size() + given.name.size + given.metadata.size + given.payload.size);
  message->size = sizeof(plugbay_message);
  message->kind = PLUGBAY_MAIL;
  message->origin = {id, trace, 0, 0, 0};
  message->parent = parent;
  message->timestamp = timestamp;
  message->content = given.content;
  message->priority = given.priority;
  message->status = PLUGBAY_OK;
  message->reserved = 0;
  char* const texts = reinterpret_cast<char*>(message + 1);
  for (std::size_t done = 0; done < envelope_texts.size(); done += Envelope::piece)
    std::memcpy(texts + done, &envelope_texts[done], Envelope::piece);
  message->from = {texts, from_size};
  message->to = {texts + from_size + 1, to_size};
  message->port = {texts + from_size + to_size + 2, port_size};
  char* next = texts + envelope_texts.size();
  message->payload = keep(given.payload, next);
  message->name = keep(given.name, next);
  message->metadata = keep(given.metadata, next);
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
