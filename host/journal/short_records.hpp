// The three records that make up nearly all of a busy journal, in forms of a fixed layout. They
// refer by number to what earlier records of their segment have defined.
#pragma once

#include <cstdint>
#include <cstring>
#include <plugbay/id.hpp>
#include <string_view>

#include "journal/records.hpp"
#include "kernel/past.hpp"

namespace plugbay::journal {

// Each begins with this. `steps` leads from the segment's base id to the message's.
struct ShortHead {
  std::uint32_t kind_and_number;  // 8 bits, and 24 for the agent or the route
  std::int32_t steps;

  static constexpr ShortHead of(RecordKind kind, std::uint32_t number, std::int32_t steps) {
    return {static_cast<std::uint32_t>(kind) | (number << 8U), steps};
  }
  std::uint32_t number() const { return kind_and_number >> 8U; }
  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
  std::uint64_t word() const {
    return kind_and_number | (static_cast<std::uint64_t>(steps) << 32U);
  }
};

// The mark follows, if the occasion has one; then the name, the metadata and the payload.
struct PostHead {
  ShortHead head;
  std::int32_t steps_to_parent;  // from the message's id; 0 if it has none
  std::uint8_t traits;           // from the lowest: content 2 bits, priority + 1 2 bits, occasion
  std::uint8_t name_size;
  std::uint16_t metadata_size;
  std::int64_t timestamp;
  plugbay_id trace;

  std::int32_t content() const { return traits & 3; }
  std::int32_t priority() const { return ((traits >> 2) & 3) + PLUGBAY_LOW; }
  kernel::Occasion occasion() const { return static_cast<kernel::Occasion>(traits >> 4); }
  bool has_mark() const { return kernel::Echoes::covers(occasion()); }
};

// A short Handled and the same agent's next short Taken, in the room of one.
struct MovedOn {
  std::uint64_t
      word;  // from the lowest: kind 8 bits, agent 16, steps to the taken 24, on to the handled 16

  static constexpr bool fits(std::uint32_t agent, std::int32_t taken, std::int64_t on_to_handled) {
    return agent <= UINT16_MAX && taken >= -(1 << 23) && taken < (1 << 23) &&
           on_to_handled >= INT16_MIN && on_to_handled <= INT16_MAX;
  }
  static constexpr MovedOn of(std::uint32_t agent, std::int32_t taken, std::int64_t on_to_handled) {
    return {static_cast<std::uint64_t>(RecordKind::moved_on) | (agent << 8U) |
            ((static_cast<std::uint64_t>(taken) & 0xffffffU) << 24U) |
            (static_cast<std::uint64_t>(on_to_handled) << 48U)};
  }
  ShortHead taken() const { return ShortHead::of(RecordKind::short_taken, agent(), steps()); }
  ShortHead handled() const {
    return ShortHead::of(RecordKind::short_handled, agent(),
                         steps() + static_cast<std::int16_t>(word >> 48U));
  }

 private:
  std::uint32_t agent() const { return static_cast<std::uint16_t>(word >> 8U); }
  std::int32_t steps() const { return static_cast<std::int32_t>(word >> 16U) >> 8; }
};
static_assert(sizeof(ShortHead) == 8 && sizeof(PostHead) == 40);

template <class Fixed>
Fixed fixed_at(std::string_view record, std::size_t offset = 0) {
  if (record.size() < offset + sizeof(Fixed)) wire::record_ends_too_soon();
  Fixed value;
  std::memcpy(&value, record.data() + offset, sizeof value);
  return value;
}

}  // namespace plugbay::journal
