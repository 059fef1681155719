#include "journal/shorthand.hpp"

#include <limits>

namespace plugbay::journal {
namespace {

ShortHead head_of(RecordKind kind, kernel::Listing listing, std::int32_t steps) {
  return {static_cast<std::uint32_t>(kind) | (listing.number << 8U), steps};
}

std::size_t size_of(const auto& record) {
  return frame_size(encode(record, CountingSink()).size);
}

}  // namespace

// No segment has room for more definitions than their 24 bits can number.
template <class Definition>
[[gnu::noinline]] void Shorthand::define(Log::Pen& pen, const Definition& definition,
                                         kernel::Listing& listing, std::uint32_t& count,
                                         std::size_t then_needed) {
  pen.make_room(size_of(BaseId{}) + size_of(definition) + then_needed);
  if (std::exchange(segment_, pen.segment()) != pen.segment()) {
    agents_ = routes_ = 0;
    base_ = kernel::new_id();
    pen.write(BaseId{base_});
  }
  pen.write(definition);
  listing = {segment_, count++};
}

bool Shorthand::post(const kernel::Envelope& envelope, const kernel::Message& message,
                     kernel::Occasion occasion, std::uint64_t mark) {
  const std::optional<std::int32_t> to_parent =
      Id(message.parent) ? kernel::steps_between(message.id(), message.parent) : 0;
  if (!to_parent || message.metadata.size > std::numeric_limits<std::uint16_t>::max()) return false;
  const bool has_mark = kernel::Echoes::covers(occasion);
  const std::size_t size = sizeof(PostHead) + (has_mark ? sizeof mark : 0) + message.name.size +
                           message.metadata.size + message.payload.size;

  Log::Pen pen(log_);
  if (envelope.listing.segment != pen.segment() || !pen.has_room(frame_size(size))) [[unlikely]] {
    define(pen,
           RouteText{envelope.from(), envelope.to(), envelope.port(), envelope.address,
                     envelope.receiver_names},
           envelope.listing, routes_, frame_size(size));
  }
  const std::optional<std::int32_t> steps = kernel::steps_between(base_, message.id());
  if (!steps) return false;
  const int traits =
      message.content | ((message.priority - PLUGBAY_LOW) << 2) | (static_cast<int>(occasion) << 4);
  MemorySink record{pen.next_record()};
  const PostHead head{head_of(RecordKind::short_accepted, envelope.listing, *steps),
                      *to_parent,
                      static_cast<std::uint8_t>(traits),
                      static_cast<std::uint8_t>(message.name.size),
                      static_cast<std::uint16_t>(message.metadata.size),
                      message.timestamp,
                      message.origin.trace};
  record.put(&head, sizeof head);
  if (has_mark) record.put(&mark, sizeof mark);
  for (const plugbay_bytes& text : {message.name, message.metadata, message.payload}) {
    if (text.size > 0) record.put(text.data, text.size);
  }
  pen.seal(size);
  return true;
}

bool Shorthand::step(RecordKind kind, const kernel::Label& agent, Id message) {
  constexpr std::size_t needed = frame_size(sizeof(ShortHead));
  Log::Pen pen(log_);
  if (agent.listing.segment != pen.segment() || !pen.has_room(needed)) [[unlikely]]
    define(pen, AgentName{agent.name}, agent.listing, agents_, needed);
  const std::optional<std::int32_t> steps = kernel::steps_between(base_, message);
  if (steps) pen.write_word(std::bit_cast<std::uint64_t>(head_of(kind, agent.listing, *steps)));
  return steps.has_value();
}

}  // namespace plugbay::journal
