#include "journal/shorthand.hpp"

#include <limits>

#include "kernel/short_bytes.hpp"

namespace plugbay::journal {
namespace {

// Each segment repeats them, so past this it pays to have fewer segments.
constexpr std::uint32_t many_definitions = 8192;

std::size_t size_of(const auto& record) {
  return frame_size(encode(record, CountingSink()).size);
}

}  // namespace

// No segment has room for more definitions than their 24 bits can number.
template <class Definition>
[[gnu::noinline, gnu::flatten]] void Shorthand::define(Log::Pen& pen, const Definition& definition,
                                                       kernel::Listing& listing,
                                                       std::uint32_t& count,
                                                       std::size_t then_needed) {
  pen.make_room(size_of(BaseId{}) + size_of(definition) + then_needed);
  if (std::exchange(segment_, pen.segment()) != pen.segment()) {
    if (agents_ + routes_ > many_definitions) pen.widen();
    agents_ = routes_ = 0;
    base_ = kernel::new_id().low;
    pen.write(BaseId{kernel::id_with(key_, base_)});
  }
  pen.write(definition);
  listing = {segment_, count++};
}

bool Shorthand::post(const kernel::Envelope& envelope, const kernel::Message& message,
                     kernel::Occasion occasion, std::uint64_t mark) {
  const Id id = message.id();
  const Id parent = Id(message.parent) ? Id(message.parent) : id;
  if (!is_near(parent, id.low) || message.metadata.size > std::numeric_limits<std::uint16_t>::max())
    return false;
  const bool has_mark = kernel::Echoes::covers(occasion);
  const plugbay_bytes payload = message.payload;
  const std::size_t name_size = message.name.size;
  const std::size_t metadata_size = message.metadata.size;
  const std::size_t size =
      sizeof(PostHead) + (has_mark ? sizeof mark : 0) + name_size + metadata_size + payload.size;

  Log::Pen pen(log);
  if (envelope.listing.segment != pen.segment() || !pen.has_room(frame_size(size))) [[unlikely]] {
    define(pen,
           RouteView{envelope.from(), envelope.to(), envelope.port(), envelope.address,
                     envelope.names()},
           envelope.listing, routes_, frame_size(size));
  }
  if (!is_close(id, base_)) return false;
  const auto traits =
      static_cast<std::uint64_t>(message.content | ((message.priority - PLUGBAY_LOW) << 2) |
                                 (static_cast<int>(occasion) << 4));
  // A PostHead, a word at a time: the checksum would stall on reading back anything narrower.
  MemorySink record{pen.next_record()};
  const auto put = [&record](std::uint64_t word) { record.put(&word, sizeof word); };
  put(ShortHead::of(RecordKind::short_accepted, envelope.listing.number, steps(base_, id)).word());
  put(static_cast<std::uint32_t>(steps(id.low, parent)) | (traits << 32U) | (name_size << 40U) |
      (metadata_size << 48U));
  put(static_cast<std::uint64_t>(message.timestamp));
  put(message.origin.trace.high);
  put(message.origin.trace.low);
  if (has_mark) put(mark);
  char* next = record.next;
  if (name_size + metadata_size > 0) {
    kernel::copy_bytes(next, message.name.data, name_size);
    kernel::copy_bytes(next + name_size, message.metadata.data, metadata_size);
    next += name_size + metadata_size;
  }
  kernel::copy_bytes(next, payload.data, payload.size);
  pen.seal(size);
  return true;
}

bool Shorthand::step(RecordKind kind, const kernel::Label& agent, Id message) {
  constexpr std::size_t needed = frame_size(sizeof(ShortHead));
  Log::Pen pen(log);
  if (agent.listing.segment != pen.segment() || !pen.has_room(needed)) [[unlikely]]
    define(pen, AgentName{agent.name}, agent.listing, agents_, needed);
  if (!is_near(message, base_)) return false;
  pen.write_word(ShortHead::of(kind, agent.listing.number, steps(base_, message)).word());
  return true;
}

bool Shorthand::move_on(const kernel::Label& agent, Id handled, Id taken) {
  Log::Pen pen(log);
  if (agent.listing.segment != pen.segment() || !pen.has_room(frame_size(sizeof(MovedOn))) ||
      !is_near(taken, base_) || !is_near(handled, taken.low) ||
      !MovedOn::fits(agent.listing.number, steps(base_, taken), steps(taken.low, handled)))
    return false;
  pen.write_word(
      MovedOn::of(agent.listing.number, steps(base_, taken), steps(taken.low, handled)).word);
  return true;
}

}  // namespace plugbay::journal
