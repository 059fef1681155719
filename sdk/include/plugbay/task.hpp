// The coroutine type of agents and their helper functions.
#pragma once

#include <plugbay/message.hpp>

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

namespace plugbay {
namespace detail {

// One chain of nested coroutines. A loop resumes `next`, because symmetric transfer overflows the
// stack in unoptimised and sanitized builds.
struct Fiber {
  std::coroutine_handle<> next;
  std::optional<Message> task;
  bool is_deferred = false;  // a Deferred will end its task

  void drive() {
    while (const auto handle = std::exchange(next, nullptr)) handle.resume();
  }
};

struct PromiseBase {
  Fiber* fiber = nullptr;
  std::coroutine_handle<> caller;
  std::exception_ptr failure;

  std::suspend_always initial_suspend() noexcept { return {}; }
  std::suspend_always final_suspend() noexcept {
    fiber->next = caller;
    return {};
  }
  void unhandled_exception() { failure = std::current_exception(); }
  void rethrow() const {
    if (failure) std::rethrow_exception(failure);
  }
};

template <class Value>
struct Promise : PromiseBase {
  std::optional<Value> value;

  void return_value(Value result) { value.emplace(std::move(result)); }
  Value result() {
    rethrow();
    return std::move(value).value();
  }
};

template <>
struct Promise<void> : PromiseBase {
  void return_void() {}
  void result() const { rethrow(); }
};

}  // namespace detail

// Starts when it is awaited. Destroying it unwinds it wherever it is suspended.
template <class Value = void>
class [[nodiscard]] Task {
 public:
  struct promise_type : detail::Promise<Value> {
    Task get_return_object() { return Task(Frame::from_promise(*this)); }
  };
  using Frame = std::coroutine_handle<promise_type>;

  Task(Task&& other) noexcept : frame_(std::exchange(other.frame_, nullptr)) {}
  Task& operator=(Task&&) = delete;
  ~Task() {
    if (frame_) frame_.destroy();
  }

  struct Awaiter {
    Frame frame;

    bool await_ready() const { return false; }
    template <class CallerPromise>
    void await_suspend(std::coroutine_handle<CallerPromise> caller) const {
      frame.promise().caller = caller;
      frame.promise().fiber = caller.promise().fiber;
      frame.promise().fiber->next = frame;
    }
    Value await_resume() const { return frame.promise().result(); }
  };
  Awaiter operator co_await() const { return {frame_}; }

  // For whoever runs the outermost task.
  void start_on(detail::Fiber& fiber) const {
    frame_.promise().fiber = &fiber;
    fiber.next = frame_;
  }
  bool done() const { return frame_.done(); }
  Value result() const { return frame_.promise().result(); }

 private:
  explicit Task(Frame frame) : frame_(frame) {}

  Frame frame_;
};

}  // namespace plugbay
