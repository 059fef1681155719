#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "kernel/result.hpp"

namespace plugbay::kernel {

// Work that the host does on an agent's strand, ahead of its mail.
class Command {
 public:
  explicit Command(std::function<Result()> action) : action_(std::move(action)) {}

  void run() {
    Phase expected = Phase::queued;
    if (!phase_.compare_exchange_strong(expected, Phase::running)) return;
    result_ = action_();
    phase_ = Phase::done;
  }
  // True if it had not begun, and now never will.
  bool withdraw() {
    Phase expected = Phase::queued;
    return phase_.compare_exchange_strong(expected, Phase::withdrawn);
  }

  bool done() const { return phase_ == Phase::done; }
  const Result& result() const { return result_; }

 private:
  enum class Phase { queued, running, done, withdrawn };

  std::function<Result()> action_;
  Result result_;
  std::atomic<Phase> phase_ = Phase::queued;
};

using CommandPtr = std::shared_ptr<Command>;

}  // namespace plugbay::kernel
