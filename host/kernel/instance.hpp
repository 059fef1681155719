#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <utility>

#include "kernel/preview.hpp"
#include "kernel/spec.hpp"
#include "kernel/tape.hpp"

namespace plugbay::kernel {

class Agent;

// What the descriptor of a plugin in a child process offers as an extension.
struct ProcessExtension {
  static constexpr std::string_view name = "plugbay.process";
  int (*process_id)(void* instance);
  Preview& (*preview)(void* instance);
};

// One live object inside a plugin, and the only place that calls into it. Its owner keeps the calls
// from overlapping.
class Instance {
 public:
  enum class Phase : std::uint8_t { initializing, started, stopped };

  Instance(Agent& agent, SpecPtr spec);
  ~Instance();
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  Agent& agent() const { return agent_; }
  // As it was when this was made.
  const Spec& spec() const { return *spec_; }
  plugbay_instance handle() const { return handle_; }
  Phase phase() const { return phase_; }
  // It is being replaced or has failed, so it no longer speaks for its agent.
  bool is_leaving() const { return leaving_; }
  bool is_closing() const { return closing_; }
  std::uint32_t generation() const { return generation_; }
  bool succeeds_another() const { return generation_ > 0; }
  // In virtual time, the numbers are the same in every run.
  std::uint64_t random();
  // Zero inside the host.
  int process_id() const;
  // Only for one in a child process.
  Preview& preview() const;

  Result init(std::uint32_t generation);
  // Both do nothing for a plugin that keeps no state.
  Result save(std::optional<SavedState>& state);
  Result restore(const std::optional<SavedState>& state);
  Result start();
  Result pause();
  Result resume();
  // Both set `pending` if the work goes on after the call. Stop does nothing unless it has started.
  Result stop(std::int32_t reason, bool& pending);
  Result deliver(const Message& message, const plugbay_origin& cause, Take* take, bool& pending);
  // Delivers mail that is its own cause, and is not taped.
  struct Handler {
    Instance* instance;
    decltype(plugbay_plugin::deliver) deliver;
    void* object;

    plugbay_status operator()(const Message& message, plugbay_output& reason) const {
      Scope scope{instance, "deliver", message.origin, &message};
      Scope* const outer = std::exchange(running, &scope);
      const plugbay_status status = deliver(object, &message, &reason);
      running = outer;
      return status;
    }
  };
  Handler handler() { return {this, plugin_->deliver, object_}; }
  Result failure(plugbay_status status, std::string_view reason) const;
  // For a stop that is not final, where nothing is waited for.
  Result stop(std::int32_t reason);
  void interrupt(Id task, Status reason);
  Result health();
  std::string stats();

  // What this thread is running.
  struct Scope {
    Instance* instance = nullptr;
    const char* call = "";
    plugbay_origin cause = {};
    const Message* message = nullptr;
    Take* take = nullptr;
    bool has_finished = false;  // the task in `cause`, which is then cleared
  };
  static const Scope& current();
  // The rest of this call belongs to no task.
  static void leave_task() {
    running->cause = {};
    running->has_finished = true;
  }

 private:
  static inline constinit thread_local Scope* running = nullptr;

  template <class Call>
  Result call(Scope scope, std::string* output, const Call& call);
  const ProcessExtension& process() const;
  Result call_hook(const char* name, plugbay_status (*hook)(void*, plugbay_output*),
                   std::string* output = nullptr);

  Agent& agent_;
  SpecPtr spec_;
  std::shared_ptr<const plugbay_plugin> plugin_;
  plugbay_instance handle_;
  void* object_ = nullptr;
  std::uint32_t generation_ = 0;
  std::atomic<std::uint32_t> draws_ = 0;
  bool initialized_ = false;
  bool closing_ = false;
  std::atomic<bool> leaving_ = false;
  std::atomic<Phase> phase_ = Phase::initializing;
};

inline const Instance::Scope& Instance::current() {
  static constexpr Scope outside;
  return running != nullptr ? *running : outside;
}

}  // namespace plugbay::kernel
