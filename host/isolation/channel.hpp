#pragma once

#include <functional>
#include <optional>
#include <string>

#include "isolation/hatch.hpp"
#include "isolation/packet.hpp"
#include "platform/local_channel.hpp"

namespace plugbay::isolation {

// One end of a stream of packets, for one thread at a time. With a hatch, the ends must take turns.
class Channel {
 public:
  explicit Channel(platform::LocalStream stream, std::optional<Hatch> hatch = {})
      : stream_(std::move(stream)), hatch_(std::move(hatch)) {}

  platform::LocalStream& stream() { return stream_; }
  std::uint64_t packets_written() const { return packets_written_; }

  // False if the other end is known to have gone.
  bool write(const Packet& packet);
  // Valid until the next read. Nothing if the other end has gone, or if `keep_waiting`, which is
  // asked at each of the stream's timeouts, says no. Throws if what comes is not a packet.
  std::optional<Packet> read(const std::function<bool()>& keep_waiting = {});

 private:
  std::optional<Packet> read_stream(const std::function<bool()>& keep_waiting);

  platform::LocalStream stream_;
  std::optional<Hatch> hatch_;
  std::string from_hatch_;
  bool awaits_stream_ = false;  // a read was given up, and the next goes on with it
  std::uint64_t packets_written_ = 0;
  std::string input_;
  std::size_t filled_ = 0;
  std::size_t used_ = 0;
  std::string output_;
};

}  // namespace plugbay::isolation
