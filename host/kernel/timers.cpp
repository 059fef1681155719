#include "kernel/timers.hpp"

#include "kernel/kernel.hpp"

namespace plugbay::kernel {

void Timers::set(Agent& agent, std::string_view name, Duration delay, Duration period,
                 bool keep_armed, const Provenance& provenance) {
  const std::lock_guard lock(mutex_);
  Owned& owned = owners_[&agent];
  sweep(owned);
  auto& [key, timer] = *owned.timers.try_emplace(std::string(name)).first;
  if (keep_armed && timer.alarm.serial != 0 && timer.period == period) return;
  disarm(timer);
  timer.period = period;
  kernel_.recorder.note({Note::Kind::timer_set,
                         agent.name(),
                         name,
                         {static_cast<std::uint64_t>(provenance.occasion), provenance.mark},
                         kernel_.timeline.wall_time() + std::min(delay, century).count(),
                         period.count()});
  arm(agent, key, timer, kernel_.timeline.after(delay));
  if (timer.is_pending()) ++pending_;
}

std::vector<Timers::Setting> Timers::list(const Agent& agent) const {
  const std::lock_guard lock(mutex_);
  std::vector<Setting> all;
  const auto owned = owners_.find(&agent);
  if (owned == owners_.end()) return all;
  for (const auto& [name, timer] : owned->second.timers) {
    if (timer.alarm.serial != 0)
      all.push_back({name, timer.alarm.time - kernel_.timeline.now(), timer.period});
  }
  return all;
}

void Timers::resume(Agent& agent, const std::string& name, std::optional<Duration> delay,
                    Duration period, MessagePtr tick) {
  const std::lock_guard lock(mutex_);
  Timer& timer = owners_[&agent].timers[name];
  timer.period = period;
  timer.tick = std::move(tick);
  if (delay) arm(agent, name, timer, kernel_.timeline.after(*delay));
  if (timer.is_pending()) ++pending_;
}

// A timer that has fired is kept while its tick waits, so that it can still be cancelled.
void Timers::sweep(Owned& owned) {
  if (owned.timers.size() < owned.sweep_at) return;
  std::erase_if(owned.timers, [](const auto& entry) {
    const Timer& timer = entry.second;
    return timer.alarm.serial == 0 && (!timer.tick || timer.tick->finished);
  });
  owned.sweep_at = 2 * owned.timers.size() + 64;
}

void Timers::arm(Agent& agent, const std::string& name, Timer& timer, Time due) {
  timer.alarm = kernel_.timeline.at(due, [this, &agent, name, due] { fire(agent, name, due); });
}

void Timers::disarm(Timer& timer) {
  if (timer.is_pending()) --pending_;
  kernel_.timeline.cancel(std::exchange(timer.alarm, {}));
  if (timer.tick) std::exchange(timer.tick, nullptr)->abandoned = Status::cancelled;
}

void Timers::fire(Agent& agent, const std::string& name, Time due) {
  const std::lock_guard lock(mutex_);
  const auto owned = owners_.find(&agent);
  if (owned == owners_.end()) return;
  const auto found = owned->second.timers.find(name);
  if (found == owned->second.timers.end() || found->second.alarm.time != due) return;
  Timer& timer = found->second;
  if (!timer.tick || timer.tick->finished) timer.tick = kernel_.bus.tick(agent, name);
  if (timer.period > Duration::zero()) {
    // Keeps to the original beat, and skips the ticks that it has fallen behind on.
    const auto missed = (kernel_.timeline.now() - due) / timer.period;
    arm(agent, name, timer, due + (missed + 1) * timer.period);
  } else {
    timer.alarm = {};
    --pending_;
  }
}

void Timers::cancel(Agent& agent, std::string_view name) {
  const std::lock_guard lock(mutex_);
  auto& timers = owners_[&agent].timers;
  const auto found = timers.find(name);
  if (found == timers.end()) return;
  kernel_.recorder.note({Note::Kind::timer_cancelled, agent.name(), name});
  disarm(found->second);
  timers.erase(found);
}

void Timers::sleep(Agent& agent, Id wait, Duration delay, const plugbay_origin& cause) {
  const std::lock_guard lock(mutex_);
  ++pending_;
  Sleep& sleep = owners_[&agent].sleeps[wait];
  sleep.task = cause.id;
  sleep.alarm = kernel_.timeline.at(kernel_.timeline.after(delay), [this, &agent, wait, cause] {
    const std::lock_guard held(mutex_);
    const auto owned = owners_.find(&agent);
    if (owned == owners_.end() || owned->second.sleeps.erase(wait) == 0) return;
    agent.signal(make_wake(wait), cause);
    --pending_;
  });
}

bool Timers::cancel_sleep(Agent& agent, Id wait) {
  const std::lock_guard lock(mutex_);
  const auto sleep = owners_[&agent].sleeps.extract(wait);
  if (!sleep) return false;
  kernel_.timeline.cancel(sleep.mapped().alarm);
  --pending_;
  return true;
}

void Timers::cancel_sleeps(Agent& agent, const std::function<bool(Id)>& unwanted) {
  const std::lock_guard lock(mutex_);
  pending_ -= std::erase_if(owners_[&agent].sleeps, [&](const auto& entry) {
    const bool goes = unwanted(entry.second.task);
    if (goes) kernel_.timeline.cancel(entry.second.alarm);
    return goes;
  });
}

void Timers::cancel_all(Agent& agent) {
  const std::lock_guard lock(mutex_);
  const auto owned = owners_.extract(&agent);
  if (!owned) return;
  for (auto& [name, timer] : owned.mapped().timers) disarm(timer);
  for (const auto& [wait, sleep] : owned.mapped().sleeps) kernel_.timeline.cancel(sleep.alarm);
  pending_ -= owned.mapped().sleeps.size();
}

std::size_t Timers::pending() const {
  const std::lock_guard lock(mutex_);
  return pending_;
}

}  // namespace plugbay::kernel
