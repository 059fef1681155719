#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "kernel/alarms.hpp"
#include "kernel/command.hpp"
#include "kernel/instance.hpp"
#include "kernel/mailbox.hpp"
#include "kernel/report.hpp"
#include "kernel/scheduler.hpp"

namespace plugbay::kernel {

struct Kernel;

// In rising urgency. `cut` also ends a plugin's stop that is still pending.
enum class StopMode { none, when_drained, now, cut };

// A plugin instance with a mailbox. At most one lane runs it at a time: that is its strand.
// Public members are thread-safe. Nothing that could lock another agent is called under its lock.
class Agent final : public Runnable {
 public:
  Agent(Kernel& kernel, std::shared_ptr<const Spec> spec, std::string name);

  Kernel& kernel() const { return kernel_; }
  const Spec& spec() const { return *spec_; }
  const std::string& name() const { return name_; }
  Id id() const { return id_; }
  State state() const { return state_; }
  const std::shared_ptr<Outbox>& outbox() const { return outbox_; }
  bool pulls() const { return pulls_; }
  std::size_t task_limit() const { return pulls_ ? 1 : spec_->max_concurrent_tasks; }

  // Intake: agent_intake.cpp

  bool takes_mail() const { return takes_mail_; }
  Result why_closed() const;
  std::size_t load() const { return load_.load(std::memory_order_relaxed); }
  bool mailbox_full() const;
  // For a mailbox that rejects: counts the refusal if it is full.
  Result check_room();
  // Takes a journaled message. What exceeds the bound is charged to `sender`.
  void accept(MessagePtr message, const std::shared_ptr<Outbox>& sender);
  void accept_tick(MessagePtr tick);
  // Queues a reply or a wake, which continues the work on `cause` and passes a full mailbox.
  void signal(MessagePtr message, const plugbay_origin& cause);
  void signal_when_room(MessagePtr wake_up, const plugbay_origin& cause);
  void allow_next_task();
  // Lets it take mail although its outbox has not drained.
  void set_unjammed(bool unjammed);
  bool is_saturated() const;
  void count_open_request(int change);
  void count_late_reply();
  // Remembers whom it sends to, for the order of stopping. `key` stands for this set of receivers.
  void note_receivers(const void* key, std::span<Agent* const> receivers);
  std::vector<Agent*> receivers() const;

  // Tasks: agent_tasks.cpp

  bool finish_task(Id task, const Result& outcome);
  // Returns the tasks it has interrupted: the given one if it is in flight, or with no id, all.
  std::vector<Id> interrupt(Id task, const Result& why);
  bool has_task(Id task) const;
  // Why the task should end early, if it should.
  Result interruption(Id task) const;

  // Lifecycle: agent_lifecycle.cpp

  // Queues init, start, pause or resume.
  CommandPtr command(Step step);
  // Queues a health check and a reading of the stats, for report().
  CommandPtr inspect();
  // Until this is called, it runs nothing but commands.
  void open();
  void stop(StopMode mode);
  void exit(const Result& outcome);
  // For one that is stuck in its plugin: ends its mail and requests without running it.
  void abandon();
  Report report() const;
  // Whether anything waits for it or is under way in it.
  bool has_work_left() const;

  bool run(Turn& turn) override;

  std::atomic<bool> watched_for_jams = false;

 private:
  struct Task {
    MessagePtr message;
    Alarm deadline = {};
    Result interrupted = {};
  };
  struct Signal {
    MessagePtr message;  // none for an interrupt of the task in `cause`
    plugbay_origin cause;
  };
  enum class Next { nothing, command, stop, signal, task };
  using Lock = std::unique_lock<std::mutex>;

  // Under the lock.
  Next next() const;
  bool is_held_back() const { return !outbox_->empty() && !unjammed_; }
  bool can_take_mail() const;
  bool can_take_task() const;
  bool is_due_to_stop() const;
  void wake();
  void push_signal(Signal signal);
  void update_load() { load_.store(mailbox_.size() + tasks_.size(), std::memory_order_relaxed); }
  std::vector<Task>::iterator find_task(Id task);

  // On the strand. Those that take the lock release it.
  void run_command(Lock& lock);
  void run_signal(Lock& lock);
  void run_task(Lock& lock);
  Result begin_task(const Message& message, plugbay_origin& cause);
  void drop_task(Id task);
  Result take_step(Step step);
  Result initialize();
  void enter(Step step);
  void refresh_inspection();
  void tear_down(const Result& outcome);
  bool stop_plugin(const Result& outcome);
  void bury_all(const Result& why);

  CommandPtr post(std::function<Result()> action);
  // Journals and reports a dead letter that has been counted.
  void bury(const Message& message, const Result& why);
  Result full_mailbox() const;

  Kernel& kernel_;
  const std::shared_ptr<const Spec> spec_;
  const std::string name_;
  const Id id_;
  const bool pulls_;
  Scheduler& scheduler_;
  const std::shared_ptr<Outbox> outbox_;

  std::atomic<State> state_ = State::uninitialized;
  std::atomic<bool> takes_mail_ = true;
  std::atomic<std::size_t> load_ = 0;
  std::atomic<Time> busy_since_ = never;
  std::atomic<const void*> last_receivers_ = nullptr;
  std::atomic<unsigned> warnings_ = 0;
  std::unique_ptr<Instance> instance_;  // used only on the strand

  mutable std::mutex mutex_;
  Mailbox mailbox_;
  Fifo<MessagePtr> ticks_;
  Fifo<Signal> signals_;
  Fifo<Signal> waiting_for_room_;
  Fifo<CommandPtr> commands_;
  std::vector<Task> tasks_;
  MessagePtr shutdown_;  // the event, held aside until the mail before it is done
  std::size_t task_signals_ = 0;
  std::int64_t open_requests_ = 0;
  StopMode stop_ = StopMode::none;
  Result outcome_;
  bool scheduled_ = false;
  bool opened_ = false;
  bool told_to_stop_ = false;
  bool closing_ = false;  // its plugin's stop has been called
  bool wants_task_ = false;
  bool unjammed_ = false;
  bool signalled_last_ = false;
  bool ticked_last_ = false;
  Counters counters_;
  std::string illness_;
  std::string stats_;
  std::set<Agent*> receivers_;
};

}  // namespace plugbay::kernel
