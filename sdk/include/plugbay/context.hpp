// What the host gives to each member of an agent.
#pragma once

#include <plugbay/awaitables.hpp>
#include <plugbay/deferred.hpp>
#include <plugbay/handle.hpp>

#include <memory>
#include <string>
#include <string_view>

namespace plugbay {
namespace detail {
template <class Agent>
class Driver;
}

// Adds to Handle what only the agent's own members may use, not its threads.
class Context : public Handle {
 public:
  explicit Context(const plugbay_setup& setup)
      : Handle(*setup.host, setup.self),
        name_(view(setup.name)),
        config_(view(setup.config)),
        is_first_(setup.generation == 0) {}
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  const std::string& name() const { return name_; }
  // As JSON text. <plugbay/config.hpp> binds it to a struct.
  const std::string& config() const { return config_; }
  Handle handle() const { return {host(), self()}; }

  // Keeps the task in flight after the handler returns, or run() goes on to the next.
  Deferred defer(const Message& message) {
    deferred_ = message.id().low;
    if (detail::Fiber* fiber = waiting_ ? waiting_->running : nullptr;
        fiber != nullptr && fiber->task && fiber->task->id() == message.id())
      fiber->is_deferred = true;
    return {*this, message};
  }

  NextMail receive() { return NextMail(waiting()); }
  Answer ask(std::string_view to, const Payload& payload, const Options& options = {}) {
    return {waiting(), submit(to_abi(to, payload, options, PLUGBAY_REQUEST | PLUGBAY_AWAITED))};
  }
  Stream ask_stream(std::string_view to, const Payload& payload, const Options& options = {}) {
    const auto flags = PLUGBAY_REQUEST | PLUGBAY_AWAITED | PLUGBAY_STREAM;
    return {waiting(), submit(to_abi(to, payload, options, flags))};
  }
  // Lets a pause, an interrupt or a stop take hold here, and other agents have a turn.
  Wake checkpoint() { return wait(PLUGBAY_WAIT_TURN, Duration::zero()); }
  Wake sleep(Duration delay) { return wait(PLUGBAY_WAIT_TIME, delay); }
  // Waits until all that this agent has sent fits into its receivers' mailboxes.
  Wake room() { return wait(PLUGBAY_WAIT_ROOM, Duration::zero()); }

  // False after a reload or a restart, when on_start and run() begin again.
  bool is_first_start() const { return is_first_; }
  // In on_stop: false if the agent failed, or is replaced or suspended, so that no final report is
  // due.
  bool is_final_stop() const { return stop_reason_ == PLUGBAY_STOP_FINAL; }

 private:
  template <class Agent>
  friend class detail::Driver;
  friend class Group;

  // Made when first needed, so that an agent without coroutines stays small.
  detail::Waiting& waiting() {
    if (!waiting_) waiting_ = std::make_unique<detail::Waiting>(detail::Waiting{handle()});
    return *waiting_;
  }

  Wake wait(std::int32_t what, Duration delay) {
    plugbay_id id{};
    check(host().wait(self(), what, delay.count(), &id));
    return {waiting(), id};
  }

  std::string name_;
  std::string config_;
  std::unique_ptr<detail::Waiting> waiting_;
  std::uint64_t deferred_ = 0;  // half of an id is enough to know it by
  std::int32_t stop_reason_ = PLUGBAY_STOP_FINAL;
  bool is_first_;
};

}  // namespace plugbay
