#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <string_view>

#include "kernel/message.hpp"
#include "kernel/result.hpp"

namespace plugbay::kernel {

class Agent;

// One live object inside a plugin, and the only place that calls into it. The agent's strand keeps
// the calls from overlapping.
class Instance {
 public:
  Instance(Agent& agent, std::shared_ptr<const plugbay_plugin> plugin);
  ~Instance();
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  Agent& agent() const { return agent_; }
  plugbay_instance handle() const { return handle_; }
  bool started() const { return started_; }

  Result init(std::string_view config);
  Result start();
  Result pause();
  Result resume();
  // Both set `pending` if the work goes on after the call. Stop does nothing unless start
  // succeeded.
  Result stop(std::int32_t reason, bool& pending);
  Result deliver(const Message& message, const plugbay_origin& cause, bool& pending);
  void interrupt(Id task, Status reason);
  Result health();
  std::string stats();

  // The instance whose code this thread is running, and the task it is working on.
  struct Scope {
    Instance* instance = nullptr;
    plugbay_origin cause = {};
  };
  static Scope& current();

 private:
  template <class Call>
  Result call(const plugbay_origin& cause, std::string* output, const Call& call);
  Result call_hook(plugbay_status (*hook)(void*, plugbay_output*), std::string* output = nullptr);

  Agent& agent_;
  std::shared_ptr<const plugbay_plugin> plugin_;
  plugbay_instance handle_;
  void* object_ = nullptr;
  bool initialized_ = false;
  std::atomic<bool> started_ = false;
};

}  // namespace plugbay::kernel
