#include "isolation/packet.hpp"

#include "wire/codec.hpp"

namespace plugbay::isolation {
namespace {

void fields(auto& codec, auto& packet) {
  codec.fixed(packet.op);
  codec.number(packet.first);
  codec.number(packet.second);
  // Every other packet is a result, which then fits into one cache line.
  if (packet.op == Op::result) {
    codec.fixed(packet.message.parent);
    codec.bytes(packet.message.payload);
  } else {
    wire::message_fields(codec, packet.message);
    codec.bytes(packet.following);
  }
}

}  // namespace

Packet Packet::with_text(Op op, plugbay_bytes text, std::int64_t first, std::int64_t second) {
  Packet packet{op, first, second};
  packet.message.payload = text;
  return packet;
}

Packet Packet::with_id(Op op, plugbay_id id, std::int64_t first) {
  Packet packet{op, first};
  packet.message.parent = id;
  return packet;
}

Packet Packet::with_outgoing(Op op, const plugbay_outgoing& outgoing,
                             const plugbay_origin* origin) {
  Packet packet = with_text(op, outgoing.payload, outgoing.flags, outgoing.timeout);
  plugbay_message& message = packet.message;
  message.kind = origin != nullptr ? 1 : 0;
  if (origin != nullptr) message.origin = *origin;
  message.to = outgoing.to;
  message.name = outgoing.name;
  message.metadata = outgoing.metadata;
  message.content = outgoing.content;
  message.priority = outgoing.priority;
  message.status = outgoing.status;
  return packet;
}

plugbay_outgoing Packet::outgoing() const {
  plugbay_outgoing outgoing{};
  outgoing.size = sizeof outgoing;
  outgoing.flags = static_cast<std::uint32_t>(first);
  outgoing.timeout = second;
  outgoing.cause = message.kind != 0 ? &message.origin : nullptr;
  outgoing.to = message.to;
  outgoing.payload = message.payload;
  outgoing.name = message.name;
  outgoing.metadata = message.metadata;
  outgoing.content = message.content;
  outgoing.priority = message.priority;
  outgoing.status = message.status;
  return outgoing;
}

std::string_view Packet::text() const {
  return view(message.payload);
}

[[gnu::flatten]] Packet decode_packet(std::string_view& bytes) {
  Packet packet;
  wire::Decoder decoder(bytes);
  fields(decoder, packet);
  bytes = decoder.rest();
  packet.message.size = sizeof packet.message;
  return packet;
}

std::size_t Packet::most_encoded_size() const {
  constexpr std::size_t most_besides_texts = 256;
  return most_besides_texts + message.from.size + message.to.size + message.port.size +
         message.name.size + message.metadata.size + message.payload.size + following.size();
}

[[gnu::flatten]] std::size_t Packet::encode(char* into) const {
  wire::Encoder encoder{wire::MemorySink{into}};
  fields(encoder, *this);
  return static_cast<std::size_t>(encoder.sink.next - into);
}

}  // namespace plugbay::isolation
