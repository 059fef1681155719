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
#include "kernel/past.hpp"
#include "kernel/report.hpp"
#include "kernel/scheduler.hpp"

namespace plugbay::kernel {

struct Kernel;

// In rising urgency. `cut` also ends a plugin's stop that is still pending.
enum class StopMode { none, when_drained, now, cut };

// What an agent takes over from an earlier host.
struct Inheritance {
  bool has_started = false;
  std::uint32_t generation = 0;
  std::optional<SavedState> state;
  std::deque<Take> takes;
  Echoes echoes;
  std::vector<MessagePtr> in_flight;  // which the takes go on with
  std::vector<MessagePtr> queued;
};

std::uint32_t traits_of(const Spec& spec);

// A mailbox, and the plugin instance that serves it for now. At most one lane runs it at a time:
// that is its strand. Public members are thread-safe unless marked. Nothing that could lock
// another agent is called under its lock.
class Agent final : public Runnable {
 public:
  Agent(Kernel& kernel, SpecPtr spec, std::string name);

  Kernel& kernel() const { return kernel_; }
  SpecPtr spec() const;
  const std::string& name() const { return name_; }
  Id id() const { return id_; }
  State state() const { return state_; }
  // Shut down, or in the error state with no restart to come.
  bool has_ended() const { return ended_; }
  const std::shared_ptr<Outbox>& outbox() const { return outbox_; }

  bool run(Turn& turn) override;
  void check_stuck(Duration so_far) override;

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

  std::atomic<bool> watched_for_jams = false;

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
  // Queues init, start and open, for one that joins a running system.
  void launch();
  // Queues a health check and a reading of the stats, for report().
  CommandPtr inspect();
  // Until this is called, it runs nothing but commands.
  void open();
  void stop(StopMode mode);
  void exit(const Result& outcome);
  // For one that is stuck in its plugin: ends its mail and requests without running it.
  void abandon();
  // Changes what does not need a new instance.
  void rewire(SpecPtr spec);
  // Makes one that has ended as good as new, for another agent of the same name.
  void renew(SpecPtr spec);
  Report report() const;
  // Whether anything waits for it or is under way in it.
  bool has_work_left() const;

  // Across hosts: agent_resume.cpp

  // Before its init.
  void resume(Inheritance inheritance);
  // It had asked to end: it stops as soon as its past has been fed.
  void end_when_fed();
  // A task that had ended well can fail as it is fed again, most of all to another build.
  void check_refed(Take& take, const Result& outcome);
  void bury_handled(const Message& message, const Result& why);
  // Its mail is left to the next host, and so are the requests that it has made.
  bool is_suspended() const { return suspended_; }
  // These four only on the strand.
  void note_start(const Instance& instance);
  Occasion occasion_outside_tasks(std::string_view call) const;
  // Whether this call was already made under an earlier host.
  bool is_echo(Occasion occasion, std::uint64_t mark);
  void note_loose_sleep();

  // Changing its instance: agent_swap.cpp

  // Keeps new tasks waiting, and runs the action on the strand once those in flight have ended.
  // A patient hold also waits for the requests that it has taken or made for them.
  void hold(bool patient, std::function<void()> on_rest);
  // Runs a step on the strand. From then until release(), it runs nothing but such steps.
  void freeze_for(std::function<void()> step);
  void release();
  // Says what keeps it from coming to rest.
  std::string unrest() const;
  // Queues a save, if it is between tasks.
  CommandPtr sample_state(std::shared_ptr<std::optional<SavedState>> state);
  std::uint32_t next_generation() { return ++generation_; }

  // These four only inside a step.
  Result capture(std::optional<SavedState>& state);
  // Stops the instance that serves, hands it back, and starts the given one in its place.
  Result exchange(std::unique_ptr<Instance>& instance, SpecPtr spec);
  void adopt(std::optional<SavedState> state, bool keeps_state);
  // After exchange: goes back to the earlier build, with the state that was captured.
  void revert(std::unique_ptr<Instance>& failed, SpecPtr spec, std::optional<SavedState> state);

 private:
  struct Task {
    MessagePtr message;
    Time taken_at;
    Alarm deadline = {};
    Result interrupted = {};
    unsigned kills = 0;
  };
  struct Signal {
    MessagePtr message;  // none for an interrupt of the task in `cause`
    plugbay_origin cause;
  };
  // What most agents never need.
  struct Recovery {
    Tape tape;
    std::vector<Time> failures;
    Alarm restart;
    Echoes echoes;
    bool is_resumed = false;
    Id unfinished;  // the task that was last fed again, until the plugin asks for the next
  };
  struct Hold {
    bool patient = false;
    bool frozen = false;
    std::function<void()> on_rest = {};
    std::function<void()> step = {};
  };
  enum class Next { nothing, step, command, stop, rest, restart, refeed, snapshot, signal, task };
  using Lock = std::unique_lock<std::mutex>;

  // Under the lock.
  Next next() const;
  Next next_delivery() const;
  bool is_held_back() const { return !outbox_->empty() && !unjammed_; }
  bool can_take_mail() const;
  bool can_take_task() const;
  bool is_due_to_stop() const;
  bool is_at_rest() const;
  // Its state is then on its tape, not in its instance.
  bool is_rebuilding() const { return state_ == State::error || refeed_ != Refeed::none; }
  bool has_signal_outside_tasks() const { return signals_.size() > task_signals_; }
  Scheduler& scheduler() const;
  void wake();
  void note_fault(const std::string& reason) {
    ++counters_.faults;
    last_fault_ = reason;
  }
  void push_signal(Signal signal);
  void update_load() { load_.store(mailbox_.size() + tasks_.size(), std::memory_order_relaxed); }
  std::vector<Task>::iterator find_task(Id task);

  // On the strand. Those that take the lock release it.
  void perform(Next work, const Turn& turn, Lock& lock);
  void run_signal(Lock& lock);
  void run_task(const Turn& turn, Lock& lock);
  Result begin_task(const Spec* terms, const Message& message, plugbay_origin& cause);
  Result deliver(const MessagePtr& message, const plugbay_origin& cause, bool& pending);
  void conclude(const Message& message, Id task, const Result& outcome, bool pending);
  void drop_task(Id task);
  Result take_step(Step step);
  Result initialize();
  void enter(Step step);
  void refresh_inspection();
  void tear_down(const Result& outcome);
  bool stop_plugin(const Result& outcome);
  void bury_all(const Result& why);

  // Supervision, on the strand: agent_restart.cpp
  Recovery& recovery();
  void fail(Result why, bool may_restart);
  void salvage(const Result& why);
  void restart();
  Result bring_up(const std::optional<SavedState>& state);
  void resume_service();
  Result deliver_taped(const Message& message, const plugbay_origin& cause, Take* take,
                       bool& pending);
  bool survives_kill(Id task);
  void refeed(Lock& lock);
  void take_snapshot();
  void plan_from_tape(bool snapshot_soon);

  void record_snapshot(const std::optional<SavedState>& state, bool is_break);
  void forget(Id task);
  void set_aside_mail(const Result& why);

  CommandPtr post(std::function<Result()> action);
  // Journals and reports a dead letter that has been counted.
  void bury(const Message& message, const Result& why);
  Result full_mailbox() const;
  void set_spec(SpecPtr spec);

  Kernel& kernel_;
  const std::string name_;
  const Id id_;
  const std::shared_ptr<Outbox> outbox_;

  std::atomic<State> state_ = State::uninitialized;
  std::atomic<bool> ended_ = false;
  std::atomic<bool> takes_mail_ = true;
  std::atomic<bool> suspended_ = false;
  std::atomic<bool> rejects_ = false;
  std::atomic<std::size_t> load_ = 0;
  std::atomic<Time> busy_since_ = never;
  std::atomic<const void*> last_receivers_ = nullptr;
  std::atomic<unsigned> warnings_ = 0;
  std::atomic<std::uint32_t> generation_ = 0;
  // Used only on the strand.
  std::unique_ptr<Instance> instance_;
  std::unique_ptr<Recovery> recovery_;
  bool is_in_prologue_ = false;  // run() has neither slept nor taken a task yet

  mutable std::mutex mutex_;
  SpecPtr spec_;
  Mailbox mailbox_;
  Fifo<MessagePtr> ticks_;
  Fifo<Signal> signals_;
  Fifo<Signal> waiting_for_room_;
  Fifo<CommandPtr> commands_;
  std::vector<Task> tasks_;
  MessagePtr shutdown_;  // the event, held aside until the mail before it is done
  std::unique_ptr<Hold> hold_;
  std::size_t task_signals_ = 0;
  std::int64_t open_requests_ = 0;
  StopMode stop_ = StopMode::none;
  Result outcome_;
  std::optional<Result> crash_;  // reported, and not yet acted on
  bool scheduled_ = false;
  bool opened_ = false;
  bool told_to_stop_ = false;
  bool closing_ = false;  // its plugin's stop has been called
  bool wants_task_ = false;
  bool has_run_ = false;  // this instance has been given something
  bool wants_pause_ = false;
  bool unjammed_ = false;
  bool signalled_last_ = false;
  bool ticked_last_ = false;
  bool restart_due_ = false;
  bool ends_when_fed_ = false;
  std::size_t set_aside_ = 0;
  enum class Refeed : char { none, anything, needs_receive } refeed_ = Refeed::none;
  enum class Snapshot : char { none, between_tasks, now } snapshot_ = Snapshot::none;
  int process_id_ = 0;
  Time reported_stuck_ = never;
  Counters counters_;
  std::string last_fault_;
  std::string illness_;
  std::string stats_;
  std::set<Agent*> receivers_;
};

}  // namespace plugbay::kernel
