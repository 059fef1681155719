#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

namespace plugbay::isolation {

// Passes packets between two processes that take turns, through memory that they share. It serves
// while the reader stands waiting, which it does only for a moment. After that the packet goes by
// the socket, whose read is the reader's way to sleep.
class Hatch {
 public:
  struct Slot {
    // The number of the packet that the reader has gone to the socket for. Whoever clears it
    // decides which way that packet goes.
    alignas(128) std::atomic<std::uint64_t> awaited_asleep;
    alignas(128) std::atomic<std::uint64_t> head;  // the packet's number, and 16 bits of size
    std::array<char, (16U << 10U) - 256> bytes;
  };
  Hatch(Slot& in, Slot& out) : in_(in), out_(out) {}

  // False if it has to go by the socket.
  bool offer(std::string_view packet);
  // Nothing if it comes by the socket. The other process can still change the bytes.
  std::optional<std::string_view> await();

 private:
  bool has_come() const { return in_.head.load() >> 16U == received_; }
  bool spin();

  Slot& in_;
  Slot& out_;
  std::uint64_t sent_ = 0;
  std::uint64_t received_ = 0;
  // After each wait in vain, it sits out twice as many turns.
  unsigned turns_to_sit_out_ = 0;
  unsigned next_sitting_out_ = 0;
};

// All that a host and its child share. It begins as zeros.
struct Shared {
  Hatch::Slot to_child;
  Hatch::Slot to_host;
  alignas(128) std::atomic<std::uint64_t> begun_ahead;
};

}  // namespace plugbay::isolation
