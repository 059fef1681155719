#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "kernel/agent.hpp"

namespace plugbay::kernel {

// Agents' named timers, which arrive as mail, and their delays, which continue a task.
// Its lock is taken before an agent's.
class Timers {
 public:
  explicit Timers(Kernel& kernel) : kernel_(kernel) {}

  // With `keep_armed`, a timer that is already set with this period keeps its time.
  void set(Agent& agent, std::string_view name, Duration delay, Duration period, bool keep_armed,
           const Provenance& provenance = {});
  void cancel(Agent& agent, std::string_view name);
  // From an earlier host. It has no delay if it had fired for the last time, and left this tick.
  void resume(Agent& agent, const std::string& name, std::optional<Duration> delay, Duration period,
              MessagePtr tick);
  struct Setting {
    std::string name;
    Duration delay;
    Duration period;
  };
  // Those that have yet to fire.
  std::vector<Setting> list(const Agent& agent) const;

  void sleep(Agent& agent, Id wait, Duration delay, const plugbay_origin& cause);
  bool cancel_sleep(Agent& agent, Id wait);
  void cancel_sleeps(Agent& agent, const std::function<bool(Id task)>& unwanted);

  void cancel_all(Agent& agent);

  // Delays and one-shot timers. Periodic timers do not keep a host from being idle.
  std::size_t pending() const;

 private:
  struct Timer {
    Alarm alarm;  // has no serial once a one-shot timer has fired
    Duration period = {};
    MessagePtr tick;

    bool is_pending() const { return alarm.serial != 0 && period == Duration::zero(); }
  };
  struct Sleep {
    Alarm alarm;
    Id task;
  };
  struct Owned {
    std::map<std::string, Timer, std::less<>> timers;
    std::map<Id, Sleep> sleeps;
    std::size_t sweep_at = 64;
  };

  void arm(Agent& agent, const std::string& name, Timer& timer, Time due);
  void fire(Agent& agent, const std::string& name, Time due);
  void disarm(Timer& timer);
  static void sweep(Owned& owned);

  Kernel& kernel_;
  mutable std::mutex mutex_;
  std::unordered_map<const Agent*, Owned> owners_;
  std::size_t pending_ = 0;
};

}  // namespace plugbay::kernel
