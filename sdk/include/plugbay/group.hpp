// Several coroutines at once, within one task.
#pragma once

#include <plugbay/context.hpp>

#include <coroutine>
#include <deque>
#include <exception>
#include <list>
#include <optional>
#include <utility>

namespace plugbay {

// A local of the coroutine that starts the others. Destroying it unwinds those that have not ended,
// and so cancels their requests.
class Group {
  struct Member {
    std::optional<Task<>> task;
    std::exception_ptr failure;
  };
  using Place = std::list<Member>::iterator;

 public:
  explicit Group(Context& ctx) : fiber_(ctx.waiting().running) {}
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  // Runs it at once, until it first waits.
  void start(Task<> task) {
    const auto place = members_.emplace(members_.end());
    place->task.emplace(watch(std::move(task), place)).start_on(*fiber_);
    fiber_->drive();
  }

  // Those that next() has yet to report.
  std::size_t size() const { return members_.size(); }
  bool empty() const { return members_.empty(); }

  struct Next {
    Group* group;

    bool await_ready() const { return !group->ended_.empty() || group->empty(); }
    void await_suspend(std::coroutine_handle<> owner) const { group->owner_ = owner; }
    void await_resume() const { group->collect(); }
  };
  // Waits until one has ended, and throws what that threw.
  [[nodiscard]] Next next() { return {this}; }

  Task<> all() {
    for (std::size_t left = size(); left > 0; left = size()) co_await next();
  }

 private:
  Task<> watch(Task<> task, Place place) {
    try {
      co_await task;
    } catch (...) {
      place->failure = std::current_exception();
    }
    ended_.push_back(place);
    fiber_->next = std::exchange(owner_, nullptr);
    co_await std::suspend_always();  // since its own end would clear the fiber's next
  }

  void collect() {
    if (ended_.empty()) return;
    const std::exception_ptr failure = ended_.front()->failure;
    members_.erase(ended_.front());
    ended_.pop_front();
    if (failure) std::rethrow_exception(failure);
  }

  detail::Fiber* fiber_;
  std::coroutine_handle<> owner_;
  std::list<Member> members_;
  std::deque<Place> ended_;
};

}  // namespace plugbay
