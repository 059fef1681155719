#include "isolation/packet.hpp"

#include "wire/codec.hpp"

namespace plugbay::isolation {
namespace {

using Size = std::uint32_t;

constexpr std::size_t largest_packet = 1U << 30U;
constexpr std::size_t usual_buffer = 16U << 10U;

void fields(auto& codec, auto& packet) {
  codec.fixed(packet.op);
  codec.number(packet.first);
  codec.number(packet.second);
  wire::message_fields(codec, packet.message);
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

Packet decode_packet(std::string_view frame) {
  Packet packet;
  wire::Decoder decoder(frame);
  fields(decoder, packet);
  packet.message.size = sizeof packet.message;
  return packet;
}

bool Channel::write(const Packet& packet) {
  wire::Encoder measure{wire::CountingSink()};
  fields(measure, packet);
  if (measure.sink.size > largest_packet)
    throw Error(Status::too_large, "more than 1 GiB cannot pass between processes");
  output_.resize(sizeof(Size) + measure.sink.size);
  wire::Encoder encoder{wire::MemorySink{output_.data()}};
  encoder.fixed(static_cast<Size>(measure.sink.size));
  fields(encoder, packet);
  const bool written = stream_.write(output_);
  if (output_.size() > usual_buffer) std::string().swap(output_);
  return written;
}

std::optional<Packet> Channel::read(const std::function<bool()>& keep_waiting) {
  std::memmove(input_.data(), input_.data() + used_, filled_ - used_);
  filled_ -= std::exchange(used_, 0);
  if (filled_ == 0 && input_.size() != usual_buffer) {
    input_.resize(usual_buffer);
    input_.shrink_to_fit();
  }
  while (true) {
    Size size = 0;
    if (filled_ >= sizeof size) std::memcpy(&size, input_.data(), sizeof size);
    if (size > largest_packet) throw Error(Status::invalid, "a packet is past its size limit");
    if (filled_ >= sizeof size + size) {
      used_ = sizeof size + size;
      return decode_packet(std::string_view(input_).substr(sizeof size, size));
    }
    // It grows as bytes arrive, so that a claimed size alone costs nothing.
    if (filled_ == input_.size()) input_.resize(std::min(2 * filled_, sizeof size + size));
    const std::optional<std::size_t> got = stream_.read_some(std::span(input_).subspan(filled_));
    if (got == 0U || (!got && keep_waiting && !keep_waiting())) return std::nullopt;
    filled_ += got.value_or(0);
  }
}

}  // namespace plugbay::isolation
