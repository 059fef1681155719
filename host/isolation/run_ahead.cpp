#include "isolation/run_ahead.hpp"

#include <algorithm>

#include "isolation/packet.hpp"

namespace plugbay::isolation {
namespace {

constexpr std::size_t most_shown = 63;
constexpr std::size_t most_bytes_shown = 12U << 10U;  // so that they pass through the hatch

}  // namespace

bool RunAhead::show(const plugbay_message& message) {
  if (ids_.size() >= appetite_) return false;
  const Packet delivery{.op = Op::deliver, .message = message};
  if (used_ + delivery.most_encoded_size() > most_bytes_shown) return false;
  shown_.resize(most_bytes_shown);
  used_ += delivery.encode(&shown_[used_]);
  ids_.emplace_back(message.origin.id);
  return true;
}

bool RunAhead::catch_up(Id message) {
  if (next_ == ids_.size() || ids_[next_++] != message) return false;
  caught_up_.store(caught_up_ + 1, std::memory_order_release);
  return true;
}

void RunAhead::end(bool only_returned) {
  appetite_ = only_returned && next_ == ids_.size() ? std::min(2 * appetite_ + 1, most_shown) : 0;
  ids_.clear();
  used_ = next_ = 0;
}

}  // namespace plugbay::isolation
