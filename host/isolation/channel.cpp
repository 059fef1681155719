#include "isolation/channel.hpp"

#include <cstring>
#include <plugbay/error.hpp>

#include "kernel/scheduler.hpp"

namespace plugbay::isolation {
namespace {

using Size = std::uint32_t;

constexpr std::size_t largest_packet = 1U << 30U;
constexpr std::size_t usual_buffer = 16U << 10U;

}  // namespace

bool Channel::write(const Packet& packet) {
  ++packets_written_;
  const std::size_t room = sizeof(Size) + packet.most_encoded_size();
  if (room > largest_packet)
    throw Error(Status::too_large, "more than 1 GiB cannot pass between processes");
  if (output_.size() < room) output_.resize(room);
  const auto size = static_cast<Size>(packet.encode(&output_[sizeof(Size)]));
  std::memcpy(output_.data(), &size, sizeof size);
  const bool written = (hatch_ && hatch_->offer({&output_[sizeof size], size})) ||
                       stream_.write({output_.data(), sizeof size + size});
  if (output_.size() > usual_buffer) {
    output_.clear();
    output_.shrink_to_fit();
  }
  return written;
}

std::optional<Packet> Channel::read(const std::function<bool()>& keep_waiting) {
  if (const auto passed = hatch_ && !awaits_stream_ ? hatch_->await() : std::nullopt) {
    std::string_view copy = from_hatch_.assign(*passed);
    return decode_packet(copy);
  }
  const kernel::Scheduler::Waiting waiting;
  std::optional<Packet> packet = read_stream(keep_waiting);
  awaits_stream_ = !packet;
  return packet;
}

std::optional<Packet> Channel::read_stream(const std::function<bool()>& keep_waiting) {
  std::memmove(input_.data(), input_.data() + used_, filled_ - used_);
  filled_ -= std::exchange(used_, 0);
  if (filled_ == 0 && input_.size() != usual_buffer) {
    input_.resize(usual_buffer);
    input_.shrink_to_fit();
  }
  while (true) {
    Size size = 0;
    if (filled_ >= sizeof size) std::memcpy(&size, input_.data(), sizeof size);
    if (size > largest_packet) throw Error(Status::invalid, "a packet is past its size limit");
    if (filled_ >= sizeof size + size) {
      used_ = sizeof size + size;
      std::string_view frame = std::string_view(input_).substr(sizeof size, size);
      return decode_packet(frame);
    }
    // It grows as bytes arrive, so that a claimed size alone costs nothing.
    if (filled_ == input_.size()) input_.resize(std::min(2 * filled_, sizeof size + size));
    const std::optional<std::size_t> got = stream_.read_some(std::span(input_).subspan(filled_));
    if (got == 0U || (!got && keep_waiting && !keep_waiting())) return std::nullopt;
    filled_ += got.value_or(0);
  }
}

}  // namespace plugbay::isolation
