#include "kernel/scheduler.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>
#include <thread>

#include "kernel/message_pool.hpp"
#include "kernel/spin_lock.hpp"

namespace plugbay::kernel {
namespace {

using namespace std::chrono_literals;
namespace asio = boost::asio;

constexpr Duration slice = 50us;
// Work is fine if sends and calls follow each other faster than this. It is then mostly the bus's
// own, and on two cores would only pass locks and messages to and fro.
constexpr Duration fine_grain = 500ns;
// One slice may have been slow because the thread lost its core, or the journal began a segment.
constexpr unsigned slices_of_proof = 2;
constexpr Duration watch_period = 1ms;
constexpr Duration slow_watch_period = 20ms;
constexpr Duration stuck_after = 200ms;
constexpr std::size_t blocks_at_work = 8192;
constexpr std::size_t blocks_at_rest = 64;

constinit thread_local Lane* current_lane = nullptr;

}  // namespace

class Lane {
 public:
  explicit Lane(Scheduler& owner)
      : pool(owner), thread_([this] {
          pool.prepare_thread();
          context_.run();
          MessagePool::here().keep_at_most(0);
        }) {}
  ~Lane() {
    busy_.reset();
    thread_.join();
  }

  void wake() {
    active = true;
    seen_at = Clock::now();
    asio::post(strand_, [this] { work(); });
  }

  void push(Runnable& runnable) {
    const std::lock_guard lock(mutex_);
    queue_.push(&runnable);
    has_queue_.store(true, std::memory_order_relaxed);
  }
  // On its own thread. A chain of agents that each wake one other never needs the queue.
  void push_own(Runnable& runnable) {
    if (has_queue_.load(std::memory_order_relaxed) ||
        first_.load(std::memory_order_relaxed) != nullptr)
      return push(runnable);
    first_.store(&runnable, std::memory_order_release);
  }
  Runnable* pop() {
    if (first_.load(std::memory_order_relaxed) != nullptr) {
      if (Runnable* const first = first_.exchange(nullptr, std::memory_order_acquire)) return first;
    }
    const std::lock_guard lock(mutex_);
    has_queue_.store(queue_.size() > 1, std::memory_order_relaxed);
    return queue_.empty() ? nullptr : queue_.pop();
  }

  Scheduler& pool;
  // For other threads. Those that are not atomic are under the pool's lock.
  std::atomic<std::uint64_t> turns = 0;
  std::atomic<Runnable*> running = nullptr;
  std::atomic<Time> fine_until = Time::min();
  std::uint64_t seen_turns = 0;
  Time seen_at;
  bool active = false;
  bool waits = false;

 private:
  void work() {
    current_lane = pool.size_.keep_local ? this : nullptr;
    LaneClock::here().begin_work();
    MessagePool::here().keep_at_most(blocks_at_work);
    Turn turn(pool);
    begin_slice(turn);
    fine_slices_ = coarse_slices_ = 0;
    while (Runnable* runnable = next(turn)) {
      turn.has_called_ = false;
      running.store(runnable, std::memory_order_release);
      if (runnable->run(turn)) push(*runnable);
      turns.store(turns.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    }
    MessagePool::here().keep_at_most(blocks_at_rest);
    LaneClock::here().end_work();
    current_lane = nullptr;
  }

  // Null once the lane rests.
  Runnable* next(Turn& turn) {
    if (LaneClock::here().last() >= turn.slice_end_) [[unlikely]] {
      if (!end_slice(turn)) return nullptr;
      begin_slice(turn);
    }
    Runnable* const runnable = pool.stopping_.load(std::memory_order_relaxed) ? nullptr : pop();
    return runnable != nullptr ? runnable : pool.next_or_rest(*this);
  }

  void begin_slice(Turn& turn) {
    turn.slice_end_ = LaneClock::here().now() + slice;
    uses_before_slice_ = LaneClock::here().uses();
  }

  // False if it has left its work to other lanes.
  bool end_slice(const Turn& turn) {
    const Time now = LaneClock::here().last();
    const Duration spent = now - turn.slice_end_ + slice;
    const auto uses = static_cast<std::int64_t>(LaneClock::here().uses() - uses_before_slice_);
    const bool is_fine = spent < fine_grain * uses;
    fine_slices_ = is_fine ? fine_slices_ + 1 : 0;
    coarse_slices_ = is_fine ? 0 : coarse_slices_ + 1;
    const bool was_fine = fine_until.load(std::memory_order_relaxed) != Time::min();
    const bool may_merge = fine_slices_ >= slices_of_proof;
    if (may_merge) fine_until.store(now + 2 * slice, std::memory_order_relaxed);
    if (coarse_slices_ >= (was_fine ? slices_of_proof : 1)) {
      fine_until.store(Time::min(), std::memory_order_relaxed);
      share_half();
    }
    const bool may_retire = pool.has_surplus_lane_.load(std::memory_order_relaxed) ||
                            (may_merge && pool.has_several_lanes_.load(std::memory_order_relaxed));
    if (may_retire && current_lane == this && pool.retire(*this, may_merge)) return false;
    if (Runnable* shared = pool.take_shared()) push(*shared);
    return true;
  }

  void share_half() {
    if (!pool.has_free_lane_.load(std::memory_order_relaxed)) return;
    std::unique_lock lock(mutex_);
    const std::size_t queued =
        queue_.size() + (first_.load(std::memory_order_relaxed) != nullptr ? 1 : 0);
    lock.unlock();
    for (std::size_t count = queued / 2; count > 0; --count) {
      if (Runnable* const runnable = pop()) pool.share(*runnable);
    }
  }

  std::uint64_t uses_before_slice_ = 0;
  unsigned fine_slices_ = 0;
  unsigned coarse_slices_ = 0;
  std::atomic<Runnable*> first_ = nullptr;  // ahead of the queue
  std::atomic<bool> has_queue_ = false;
  SpinLock mutex_;
  Fifo<Runnable*> queue_;
  asio::io_context context_{1};
  asio::strand<asio::io_context::executor_type> strand_{context_.get_executor()};
  asio::executor_work_guard<asio::io_context::executor_type> busy_{context_.get_executor()};
  std::thread thread_;
};

Scheduler::Waiting::Waiting() {
  if (current_lane == nullptr) return;
  Scheduler& pool = current_lane->pool;
  const std::lock_guard lock(pool.mutex_);
  current_lane->waits = true;
  ++pool.waiting_;
  pool.take_queue_of(*current_lane);
  pool.wake_lanes();
}

Scheduler::Waiting::~Waiting() {
  if (current_lane == nullptr) return;
  Scheduler& pool = current_lane->pool;
  const std::lock_guard lock(pool.mutex_);
  current_lane->waits = false;
  --pool.waiting_;
  pool.publish();
}

Scheduler::Scheduler(Size size, Alarms& alarms, std::function<void()> on_quiet)
    : size_(size), alarms_(alarms), on_quiet_(std::move(on_quiet)) {}

Scheduler::~Scheduler() {
  stop();
}

void Scheduler::schedule(Runnable& runnable) {
  if (current_lane != nullptr && &current_lane->pool == this) [[likely]] {
    current_lane->push_own(runnable);
  } else {
    share(runnable);
  }
}

[[gnu::noinline]] void Scheduler::share(Runnable& runnable) {
  const std::lock_guard lock(mutex_);
  if (stopping_) return;
  shared_.push(&runnable);
  wake_lanes();
}

std::size_t Scheduler::lane_limit() const {
  return std::min(size_.lanes + stuck_ + waiting_, size_.max_lanes);
}

void Scheduler::publish() {
  has_shared_.store(!shared_.empty(), std::memory_order_relaxed);
  has_free_lane_.store(active_lanes() < lane_limit(), std::memory_order_relaxed);
  has_surplus_lane_.store(active_lanes() > lane_limit(), std::memory_order_relaxed);
  has_several_lanes_.store(active_lanes() > 1, std::memory_order_relaxed);
}

// Each is handed its first runnable, so that no more are woken than there is work for.
void Scheduler::wake_lanes() {
  while (!shared_.empty() && active_lanes() < lane_limit() && !stopping_) {
    if (resting_.empty())
      resting_.push_back(lanes_.emplace_back(std::make_unique<Lane>(*this)).get());
    resting_.back()->push(*shared_.pop());
    resting_.back()->wake();
    resting_.pop_back();
    ++epoch_;
    if (!std::exchange(watching_, true)) alarms_.at(after(watch_period), [this] { watch(); });
  }
  publish();
}

void Scheduler::take_queue_of(Lane& lane) {
  while (Runnable* stranded = lane.pop()) shared_.push(stranded);
}

void Scheduler::rest(Lane& lane) {
  lane.active = false;
  lane.fine_until.store(Time::min(), std::memory_order_relaxed);
  lane.running.store(nullptr, std::memory_order_relaxed);
  resting_.push_back(&lane);
  publish();
}

Runnable* Scheduler::take_shared() {
  if (!has_shared_.load(std::memory_order_relaxed)) return nullptr;
  const std::lock_guard lock(mutex_);
  if (shared_.empty() || stopping_) return nullptr;
  Runnable* const next = shared_.pop();
  publish();
  return next;
}

Runnable* Scheduler::next_or_rest(Lane& lane) {
  {
    const std::lock_guard lock(mutex_);
    // Another lane may just have left it some work.
    Runnable* next = stopping_ ? nullptr : lane.pop();
    if (next == nullptr && !shared_.empty() && !stopping_) next = shared_.pop();
    if (next != nullptr) {
      publish();
      return next;
    }
    rest(lane);
    if (resting_.size() < lanes_.size()) return nullptr;
  }
  on_quiet_();
  return nullptr;
}

// A lane of fine work leaves it to another such lane, and a spare that is no longer needed to any.
bool Scheduler::retire(Lane& lane, bool is_fine) {
  const Time now = LaneClock::here().last();
  const std::lock_guard lock(mutex_);
  if (stopping_) return false;
  const auto heir = std::ranges::find_if(lanes_, [&](const auto& other) {
    return is_fine && other.get() != &lane && other->active && !other->waits &&
           other->fine_until.load(std::memory_order_relaxed) >= now;
  });
  if (heir != lanes_.end()) {
    while (Runnable* runnable = lane.pop()) (*heir)->push(*runnable);
  } else if (active_lanes() > lane_limit()) {
    take_queue_of(lane);
  } else {
    return false;
  }
  rest(lane);
  return true;
}

// Takes the queue from behind a long turn, and adds a spare lane for each one that is stuck.
void Scheduler::watch() {
  LaneClock::beat();
  std::vector<std::pair<Runnable*, Duration>> stuck;
  std::unique_lock lock(mutex_);
  const Time now = Clock::now();
  stuck_ = 0;
  for (const auto& lane : lanes_) {
    if (!lane->active) continue;
    const std::uint64_t turns = lane->turns.load(std::memory_order_relaxed);
    if (std::exchange(lane->seen_turns, turns) != turns) lane->seen_at = now;
    Runnable* const running = lane->running.load(std::memory_order_acquire);
    if (now - lane->seen_at < watch_period || running == nullptr) continue;
    if (now - lane->seen_at >= stuck_after) {
      stuck_ += lane->waits ? 0 : 1;
      stuck.emplace_back(running, now - lane->seen_at);
    }
    take_queue_of(*lane);
  }
  wake_lanes();
  watching_ = active_lanes() > 0;
  if (watching_) {
    const bool all_are_stuck = active_lanes() == stuck.size();
    alarms_.at(now + (all_are_stuck ? slow_watch_period : watch_period), [this] { watch(); });
  }
  lock.unlock();
  for (const auto& [runnable, so_far] : stuck) runnable->check_stuck(so_far);
}

std::optional<std::uint64_t> Scheduler::quiet_epoch() const {
  const std::lock_guard lock(mutex_);
  if (resting_.size() < lanes_.size() || !shared_.empty()) return std::nullopt;
  return epoch_;
}

void Scheduler::stop() {
  std::vector<std::unique_ptr<Lane>> lanes;
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  lanes.swap(lanes_);  // declared first, so they are joined once the lock is released
}

}  // namespace plugbay::kernel
