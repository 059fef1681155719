// The host's ids and random numbers.
#pragma once

#include <cstdint>
#include <optional>
#include <plugbay/id.hpp>

namespace plugbay::kernel {

std::uint64_t random_bits();

// An id has the form of a version 4 UUID. Its low half counts on from a random start, and its high
// half scrambles the low with a random key. So the journal can store one as a step from another.
constexpr Id id_after(Id from, std::int64_t steps) {
  constexpr std::uint64_t spread = 0x9e3779b97f4a7c15U;
  constexpr std::uint64_t version_bits = 0xf000U;
  const std::uint64_t low = from.low + static_cast<std::uint64_t>(steps);
  return plugbay_id{from.high ^ (((from.low * spread) ^ (low * spread)) & ~version_bits), low};
}

// Nothing if they are far apart, or come from different hosts.
constexpr std::optional<std::int32_t> steps_between(Id from, Id to) {
  const auto steps = static_cast<std::int32_t>(to.low - from.low);
  return id_after(from, steps) == to ? std::optional(steps) : std::nullopt;
}

// The ids that one thread has reserved.
class IdBlock {
 public:
  Id take() {
    if (taken_ == size) [[unlikely]]
      refill();
    return id_after(first_, taken_++);
  }

 private:
  static constexpr std::int64_t size = 1024;

  void refill();

  Id first_;
  std::int64_t taken_ = size;
};

inline Id new_id() {
  constinit thread_local IdBlock block;
  return block.take();
}

struct IdHash {
  std::size_t operator()(Id id) const { return id.low; }
};

}  // namespace plugbay::kernel
