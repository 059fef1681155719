// What a host and a child process say to each other: the ABI's calls, one packet each way.
#pragma once

#include <plugbay/abi.h>

#include <cstdint>
#include <string_view>

namespace plugbay::isolation {

enum class Op : std::uint8_t {
  result,
  // Calls into the plugin.
  describe,
  check,
  load,
  init,
  deliver,
  start,
  pause,
  resume,
  stop,
  interrupt,
  health,
  stats,
  save,
  restore,
  destroy,
  // Calls to the host.
  send,
  reply,
  finish,
  receive,
  read_part,
  wait,
  cancel,
  set_timer,
  cancel_timer,
  subscribe,
  unsubscribe,
  declare_tools,
  find,
  describe_agent,
  exit,
  spawn,
  dismiss,
  interrupted,
  log,
  now,
  random,
};

// One shape serves every call. Ids travel in message.parent, and texts in message.payload.
struct Packet {
  Op op = Op::result;
  std::int64_t first = 0;
  std::int64_t second = 0;
  plugbay_message message = {};
  std::string_view following = {};  // of a delivery: those that the child may go straight on to

  static Packet with_text(Op op, plugbay_bytes text, std::int64_t first = 0,
                          std::int64_t second = 0);
  static Packet with_id(Op op, plugbay_id id, std::int64_t first = 0);
  static Packet with_outgoing(Op op, const plugbay_outgoing& outgoing,
                              const plugbay_origin* origin);

  // Of a packet made by with_outgoing. It points into this one.
  plugbay_outgoing outgoing() const;
  std::string_view text() const;

  std::size_t most_encoded_size() const;
  // Returns the size that it took.
  std::size_t encode(char* into) const;
};

// Takes one from the front. Its bytes point into `bytes`. Throws if that is not a packet.
Packet decode_packet(std::string_view& bytes);

// How a child says that it has passed its memory limit.
constexpr int out_of_memory_code = 86;
// The first argument that makes the plugbay program a child.
constexpr std::string_view child_argument = "--child";

}  // namespace plugbay::isolation
