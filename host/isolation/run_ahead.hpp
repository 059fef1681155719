#pragma once

#include <atomic>
#include <plugbay/id.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/preview.hpp"

namespace plugbay::isolation {

// The host's account of the mail that a child has been shown. The child counts each one that it
// begins, in shared memory, so that even after its death the host knows how far it got.
class RunAhead final : public kernel::Preview {
 public:
  explicit RunAhead(const std::atomic<std::uint64_t>& begun) : begun_(begun) {}

  bool show(const plugbay_message& message) override;
  bool is_ahead() const override { return begun() > caught_up_; }

  // For the packet of the delivery that they follow.
  std::string_view shown() const { return {shown_.data(), used_}; }
  // False if this is not the next that the child was shown.
  bool catch_up(Id message);
  // The child has stopped going on. It is shown more next time only if it took all there was.
  void end(bool only_returned);

  // These two on any thread.
  std::uint64_t begun() const { return begun_.load(std::memory_order_acquire); }
  std::uint64_t caught_up() const { return caught_up_; }

 private:
  const std::atomic<std::uint64_t>& begun_;
  std::atomic<std::uint64_t> caught_up_ = 0;
  std::string shown_;  // a delivery packet for each
  std::size_t used_ = 0;
  std::vector<Id> ids_;
  std::size_t next_ = 0;
  std::size_t appetite_ = 0;
};

}  // namespace plugbay::isolation
