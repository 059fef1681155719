#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kernel/fifo.hpp"
#include "kernel/message.hpp"
#include "kernel/outbox.hpp"
#include "kernel/spec.hpp"

namespace plugbay::kernel {

// One agent's waiting mail, by priority. Its owner locks it.
class Mailbox {
 public:
  explicit Mailbox(MailboxLimits limits) : limits_(limits) {}

  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }
  bool full() const { return !charges_.empty() || !has_room(); }

  // Those that are still waited for. It looks at every message.
  std::size_t requests() const;
  void set_limits(MailboxLimits limits) { limits_ = limits; }

  void push(MessagePtr message);
  // For mail beyond the bound: the charge lasts until there is room for it.
  void push(MessagePtr message, Charge charge);

  // The most urgent message, unless another has been passed over too often.
  MessagePtr pop();
  // The oldest of the least urgent.
  MessagePtr evict();
  // Moves out the charges of messages that now fit, oldest first.
  void admit(std::vector<Charge>& released);

 private:
  static constexpr std::size_t priorities = 4;

  bool has_room() const {
    return size_ < limits_.capacity + charges_.size() && bytes_ < limits_.bytes + charged_bytes_;
  }
  MessagePtr pop_from(std::size_t level);

  MailboxLimits limits_;
  std::array<Fifo<MessagePtr>, priorities> queues_;  // least urgent first
  std::array<std::uint8_t, priorities> passed_over_{};
  Fifo<Charge> charges_;
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
  std::size_t charged_bytes_ = 0;
};

}  // namespace plugbay::kernel
