// The three records that make up nearly all of a busy journal, in forms of a fixed layout. They
// refer by number to what earlier records of their segment have defined.
#pragma once

#include <cstdint>
#include <cstring>
#include <plugbay/error.hpp>
#include <plugbay/id.hpp>
#include <string_view>

#include "kernel/past.hpp"

namespace plugbay::journal {

// Each begins with this. `steps` leads from the segment's base id to the message's.
struct ShortHead {
  std::uint32_t kind_and_number;  // 8 bits, and 24 for the agent or the route
  std::int32_t steps;

  std::uint32_t number() const { return kind_and_number >> 8U; }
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
static_assert(sizeof(ShortHead) == 8 && sizeof(PostHead) == 40);

template <class Fixed>
Fixed fixed_at(std::string_view record, std::size_t offset = 0) {
  if (record.size() < offset + sizeof(Fixed))
    throw Error(Status::invalid, "a record ends too soon");
  Fixed value;
  std::memcpy(&value, record.data() + offset, sizeof value);
  return value;
}

}  // namespace plugbay::journal
