#include "kernel/scheduler.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>
#include <thread>

namespace plugbay::kernel {
namespace {

using namespace std::chrono_literals;
namespace asio = boost::asio;

constexpr Duration slice = 50us;
// A slice with more calls than this is of handlers so short that another core would only slow them.
constexpr unsigned calls_worth_sharing = 32;
constexpr Duration watch_period = 1ms;
constexpr Duration slow_watch_period = 20ms;
constexpr Duration stuck_after = 200ms;

thread_local Lane* current_lane = nullptr;

}  // namespace

class Lane {
 public:
  explicit Lane(Scheduler& pool)
      : pool_(pool), thread_([this] {
          pool_.prepare_thread();
          context_.run();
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

  bool belongs_to(const Scheduler& pool) const { return &pool == &pool_; }

  void push(Runnable& runnable) {
    const std::lock_guard lock(mutex_);
    queue_.push(&runnable);
  }
  Runnable* pop() {
    const std::lock_guard lock(mutex_);
    return queue_.empty() ? nullptr : queue_.pop();
  }

  // For the watchdog. Those that are not atomic are under the pool's lock.
  std::atomic<std::uint64_t> turns = 0;
  std::atomic<Runnable*> running = nullptr;
  std::uint64_t seen_turns = 0;
  Time seen_at;
  bool active = false;

 private:
  void work() {
    current_lane = this;
    Turn turn(pool_);
    while (Runnable* runnable = next(turn)) {
      turn.calls_ = 0;
      running.store(runnable, std::memory_order_release);
      if (runnable->run(turn)) push(*runnable);
      turns.store(turns.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    }
    current_lane = nullptr;
  }

  Runnable* next(Turn& turn) {
    const bool slice_over = turn.now_ >= turn.slice_end_;
    if (slice_over) {
      if (turn.slice_calls_ <= calls_worth_sharing) share_half();
      if (Runnable* shared = pool_.take_shared()) push(*shared);
    }
    Runnable* runnable = pool_.stopping_ ? nullptr : pop();
    if (runnable != nullptr && !slice_over) return runnable;
    return begin_slice(turn, runnable != nullptr ? runnable : pool_.take_shared_or_rest(*this));
  }

  static Runnable* begin_slice(Turn& turn, Runnable* first) {
    turn.now_ = Clock::now();
    turn.slice_end_ = turn.now_ + slice;
    turn.slice_calls_ = 0;
    return first;
  }

  void share_half() {
    if (!pool_.has_free_lane_.load(std::memory_order_relaxed)) return;
    std::vector<Runnable*> half;
    {
      const std::lock_guard lock(mutex_);
      for (std::size_t count = queue_.size() / 2; count > 0; --count) half.push_back(queue_.pop());
    }
    for (Runnable* runnable : half) pool_.share(*runnable);
  }

  Scheduler& pool_;
  std::mutex mutex_;  // contended only by the watchdog
  Fifo<Runnable*> queue_;
  asio::io_context context_{1};
  asio::strand<asio::io_context::executor_type> strand_{context_.get_executor()};
  asio::executor_work_guard<asio::io_context::executor_type> busy_{context_.get_executor()};
  std::thread thread_;
};

Scheduler::Scheduler(Size size, Alarms& alarms, std::function<void()> on_quiet)
    : size_(size), alarms_(alarms), on_quiet_(std::move(on_quiet)) {}

Scheduler::~Scheduler() {
  stop();
}

void Scheduler::schedule(Runnable& runnable) {
  if (size_.keep_local && current_lane != nullptr && current_lane->belongs_to(*this)) {
    current_lane->push(runnable);
  } else {
    share(runnable);
  }
}

void Scheduler::share(Runnable& runnable) {
  const std::lock_guard lock(mutex_);
  if (stopping_) return;
  shared_.push(&runnable);
  has_shared_ = true;
  wake_lane(size_.lanes + stuck_);
}

void Scheduler::wake_lane(std::size_t lane_limit) {
  lane_limit = std::min(lane_limit, size_.max_lanes);
  if (lanes_.size() - resting_.size() >= lane_limit) return;
  if (resting_.empty())
    resting_.push_back(lanes_.emplace_back(std::make_unique<Lane>(*this)).get());
  resting_.back()->wake();
  resting_.pop_back();
  has_free_lane_ = lanes_.size() - resting_.size() < lane_limit;
  ++epoch_;
  if (!std::exchange(watching_, true)) {
    alarms_.at(after(watch_period), [this] { watch(); });
  }
}

Runnable* Scheduler::take_shared() {
  if (!has_shared_.load(std::memory_order_relaxed)) return nullptr;
  const std::lock_guard lock(mutex_);
  if (shared_.empty() || stopping_) return nullptr;
  has_shared_ = shared_.size() > 1;
  return shared_.pop();
}

Runnable* Scheduler::take_shared_or_rest(Lane& lane) {
  {
    const std::lock_guard lock(mutex_);
    if (!shared_.empty() && !stopping_) {
      has_shared_ = shared_.size() > 1;
      return shared_.pop();
    }
    lane.active = false;
    resting_.push_back(&lane);
    has_free_lane_ = lanes_.size() - resting_.size() < size_.lanes + stuck_;
    if (resting_.size() < lanes_.size()) return nullptr;
  }
  on_quiet_();
  return nullptr;
}

// Takes the queue from behind a long turn, and adds a spare lane for each one that is stuck.
void Scheduler::watch() {
  std::vector<std::pair<Runnable*, Duration>> stuck;
  std::unique_lock lock(mutex_);
  const Time now = Clock::now();
  stuck_ = 0;
  for (const auto& lane : lanes_) {
    if (!lane->active) continue;
    const std::uint64_t turns = lane->turns.load(std::memory_order_relaxed);
    if (std::exchange(lane->seen_turns, turns) != turns) lane->seen_at = now;
    if (now - lane->seen_at < watch_period) continue;
    if (now - lane->seen_at >= stuck_after) {
      ++stuck_;
      stuck.emplace_back(lane->running.load(std::memory_order_acquire), now - lane->seen_at);
    }
    while (Runnable* stranded = lane->pop()) shared_.push(stranded);
  }
  has_shared_ = !shared_.empty();
  for (std::size_t i = 0; i < std::min(shared_.size(), size_.lanes) && !stopping_; ++i) {
    wake_lane(size_.lanes + stuck_);
  }
  const std::size_t active = lanes_.size() - resting_.size();
  watching_ = active > 0;
  if (watching_) {
    alarms_.at(now + (active == stuck_ ? slow_watch_period : watch_period), [this] { watch(); });
  }
  lock.unlock();
  for (const auto& [runnable, so_far] : stuck) {
    if (runnable != nullptr) runnable->check_stuck(so_far);
  }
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
