// The host's ids and random numbers.
#pragma once

#include <cstdint>
#include <plugbay/id.hpp>

namespace plugbay::kernel {

std::uint64_t random_bits();

// An id has the form of a version 4 UUID. Its low half counts on from a random start, and its high
// half scrambles the low with a random key. So the journal can store one as a step from another.
constexpr std::uint64_t scrambled(std::uint64_t low) {
  constexpr std::uint64_t version_bits = 0xf000U;
  return (low * 0x9e3779b97f4a7c15U) & ~version_bits;
}
constexpr std::uint64_t key_of(Id id) {
  return id.high ^ scrambled(id.low);
}
constexpr Id id_with(std::uint64_t key, std::uint64_t low) {
  return plugbay_id{key ^ scrambled(low), low};
}
constexpr Id id_after(Id from, std::int64_t steps) {
  return id_with(key_of(from), from.low + static_cast<std::uint64_t>(steps));
}

// The ids that one thread has reserved.
class IdBlock {
 public:
  Id take() {
    if (next_ == end_) [[unlikely]]
      refill();
    return id_with(key_, next_++);
  }

 private:
  void refill();

  std::uint64_t key_ = 0;
  std::uint64_t next_ = 0;
  std::uint64_t end_ = 0;
};

inline Id new_id() {
  constinit thread_local IdBlock block;
  return block.take();
}

struct IdHash {
  std::size_t operator()(Id id) const { return id.low; }
};

}  // namespace plugbay::kernel
