#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

namespace plugbay::isolation {

// Passes packets between two processes that take turns, through memory that they share. It serves
// only while the reader stands waiting, which it does for a moment after each packet of its own.
// Otherwise the packet goes by the socket, whose read is then the reader's way to sleep.
class Hatch {
 public:
  struct alignas(64) Slot {
    std::atomic<std::uint32_t> state;  // away, listening, or the size of the packet that it holds
    std::array<char, (16U << 10U) - sizeof state> bytes;
  };
  struct Slots {
    Slot to_child;
    Slot to_host;
  };

  // Each is given the same Slots, which begin as zeros.
  static Hatch for_host(void* slots) {
    return {static_cast<Slots*>(slots)->to_host, static_cast<Slots*>(slots)->to_child};
  }
  static Hatch for_child(void* slots) {
    return {static_cast<Slots*>(slots)->to_child, static_cast<Slots*>(slots)->to_host};
  }

  // False if it has to go by the socket.
  bool offer(std::string_view packet);
  // Nothing if it comes by the socket. The other process can still change the bytes. Throws if it
  // has left nonsense.
  std::optional<std::string_view> await();

 private:
  Hatch(Slot& in, Slot& out) : in_(in), out_(out) {}
  std::uint32_t spin();

  Slot& in_;
  Slot& out_;
  // After each wait in vain, it sits out twice as many turns.
  unsigned turns_to_sit_out_ = 0;
  unsigned next_sitting_out_ = 0;
};

}  // namespace plugbay::isolation
