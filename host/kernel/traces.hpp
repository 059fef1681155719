// What holds for a whole trace: its budget, its clock, and whether it has been cancelled.
#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "kernel/alarms.hpp"
#include "kernel/budget.hpp"
#include "kernel/ids.hpp"
#include "kernel/result.hpp"

namespace plugbay::kernel {

// Thread-safe. It takes no lock but its own and that of the alarms.
class Traces {
 public:
  explicit Traces(Alarms& timeline) : timeline_(timeline) {}

  void set_budget(Budget budget);
  // Counts a call to a metered agent, unless the budget is spent.
  Result spend_call(Id trace);
  void spend_tokens(Id trace, std::uint64_t tokens);

  void cancel(Id trace);
  bool is_cancelled(Id trace) const {
    return (cancelled_bits_.load(std::memory_order_relaxed) & bit_of(trace)) != 0 &&
           was_cancelled(trace);
  }
  // Gives it a whole budget again, and takes back a cancellation.
  void renew(Id trace);

  // A trace's clock, by which its deadlines go, stands still while it waits for a person.
  void begin_wait(Id trace);
  void end_wait(Id trace);
  bool is_waiting(Id trace) const;
  Time now(Id trace) const;
  // The action may run even after its alarm has been cancelled.
  template <class Action>
  Alarm at(Id trace, Time deadline, Action action) {
    return timeline_.at(deadline, [=, this] { run_when_due(trace, deadline, action); });
  }

 private:
  struct Account {
    Time opened = never;
    std::uint64_t calls = 0;
    std::uint64_t tokens = 0;
    bool is_cancelled = false;
  };
  struct Waits {
    std::size_t open = 0;
    Time since = {};
    Duration past = Duration::zero();
  };
  using Accounts = std::unordered_map<Id, Account, IdHash>;

  static std::uint64_t bit_of(Id trace) { return std::uint64_t{1} << (trace.low & 63U); }
  bool was_cancelled(Id trace) const;
  Account& account(Id trace);
  void run_when_due(Id trace, Time deadline, const std::function<void()>& action);

  Alarms& timeline_;
  std::atomic<std::uint64_t> cancelled_bits_ = 0;
  std::atomic<bool> any_has_waited_ = false;
  mutable std::mutex mutex_;
  Budget budget_;
  // Nothing tells that a trace has ended, so those that have been idle longest are dropped.
  Accounts recent_;
  Accounts older_;
  std::unordered_map<Id, Waits, IdHash> waits_;
};

}  // namespace plugbay::kernel
