#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "kernel/alarms.hpp"
#include "kernel/fifo.hpp"
#include "kernel/lane_clock.hpp"

namespace plugbay::kernel {

class Scheduler;

// What a turn may spend before others get the lane.
class Turn {
 public:
  explicit Turn(const Scheduler& pool) : pool_(pool) {}

  const Scheduler& pool() const { return pool_; }
  // Counts one finished call into a plugin. False once the turn is over.
  bool spend() {
    has_called_ = true;
    return LaneClock::here().now() < slice_end_;
  }
  bool is_over() const { return has_called_ && LaneClock::here().last() >= slice_end_; }

 private:
  friend class Lane;

  const Scheduler& pool_;
  Time slice_end_;
  bool has_called_ = false;
};

class Runnable {
 public:
  virtual ~Runnable() = default;
  // Returns true to be queued for another turn.
  virtual bool run(Turn& turn) = 0;
  // Called again and again, from another thread, during a very long turn.
  virtual void check_stuck(Duration so_far) = 0;
};

class Lane;

// A pool of lanes, each a thread that drives one Asio strand. Work scheduled from a lane stays on
// it, with no post and no wake-up, until the lane proves busy enough to be worth sharing. Lanes
// whose work is too fine for that merge again.
class Scheduler {
 public:
  struct Size {
    std::size_t lanes;      // started as they are needed
    std::size_t max_lanes;  // counting the spares that stand in for stuck or waiting lanes
    bool keep_local;        // false where turns block, so that nothing queues behind one
  };

  // While this exists, another lane stands in for the one that this thread is, if it is one.
  class Waiting {
   public:
    Waiting();
    ~Waiting();
    Waiting(const Waiting&) = delete;
    Waiting& operator=(const Waiting&) = delete;
  };

  Scheduler(Size size, Alarms& alarms, std::function<void()> on_quiet);
  ~Scheduler();

  // The caller sees to it that a runnable is queued at most once.
  void schedule(Runnable& runnable);

  // Nothing while a lane is at work. Otherwise a number that changes whenever one has been.
  std::optional<std::uint64_t> quiet_epoch() const;

  // Run first on each new lane's thread. Set it before anything is scheduled.
  std::function<void()> prepare_thread = [] {};

  // Waits for the turns under way, and starts no more.
  void stop();

 private:
  friend class Lane;

  void share(Runnable& runnable);
  Runnable* take_shared();
  Runnable* next_or_rest(Lane& lane);
  bool retire(Lane& lane, bool is_fine);
  void watch();
  // Under the lock.
  std::size_t active_lanes() const { return lanes_.size() - resting_.size(); }
  std::size_t lane_limit() const;
  void wake_lanes();
  void take_queue_of(Lane& lane);
  void rest(Lane& lane);
  void publish();

  Size size_;
  Alarms& alarms_;
  std::function<void()> on_quiet_;

  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::vector<Lane*> resting_;
  Fifo<Runnable*> shared_;
  std::size_t stuck_ = 0;
  std::size_t waiting_ = 0;
  std::uint64_t epoch_ = 0;
  bool watching_ = false;
  // For lanes to read without the lock.
  std::atomic<bool> has_shared_ = false;
  std::atomic<bool> has_free_lane_ = true;
  std::atomic<bool> has_surplus_lane_ = false;
  std::atomic<bool> has_several_lanes_ = false;
  std::atomic<bool> stopping_ = false;
};

}  // namespace plugbay::kernel
