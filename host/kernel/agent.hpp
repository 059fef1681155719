#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "kernel/desk.hpp"
#include "kernel/instance.hpp"
#include "kernel/lazy.hpp"
#include "kernel/past.hpp"
#include "kernel/report.hpp"
#include "kernel/scheduler.hpp"

namespace plugbay::kernel {

struct Kernel;

// In rising urgency. `cut` also ends a plugin's stop that is still pending.
enum class StopMode : std::uint8_t { none, when_drained, now, cut };

// What an agent takes over from an earlier host.
struct Inheritance {
  bool has_started = false;
  std::uint32_t generation = 0;
  std::optional<SavedState> state;
  std::deque<Take> takes;
  Echoes echoes;
  std::vector<MessagePtr> in_flight;  // which the takes go on with
  std::vector<MessagePtr> queued;
  std::vector<Id> approved;  // of the queued
};

std::uint32_t traits_of(const Spec& spec);

// A mailbox, and the plugin instance that serves it for now. At most one lane runs it at a time:
// that is its strand. Public members are thread-safe unless marked. Nothing that could lock
// another agent is called under its lock.
class Agent final : public Runnable {
 public:
  Agent(Kernel& kernel, SpecPtr spec, std::string name);
  ~Agent() override;
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;

  Kernel& kernel() const { return kernel_; }
  SpecPtr spec() const;
  const std::string& name() const { return label_.name; }
  Id id() const { return id_; }
  State state() const { return state_; }
  // Shut down, or in the error state with no restart to come.
  bool has_ended() const { return ended_; }
  Outbox& outbox() { return sending().outbox; }
  bool is_ahead_of_receivers() const {
    const Sending* const own = sending_.load(std::memory_order_acquire);
    return own != nullptr && !own->outbox.empty();
  }
  // Those whose room it is waiting for.
  std::vector<Agent*> full_receivers() const;
  // Only during a turn of its own, when nobody else replaces its desk.
  RouteCache& routes() { return desk_.edit().routes; }

  bool run(Turn& turn) override;
  void check_stuck(Duration so_far) override;

  // Intake: agent_intake.cpp

  bool takes_mail() const { return takes_mail_; }
  // Its mail goes straight into a mailbox that neither is closed nor turns senders away.
  bool takes_any_mail() const {
    return takes_mail_ && !rejects_ && !asks_approval_ && !is_metered_;
  }
  bool is_metered() const { return is_metered_; }
  // So far, nothing but its replies has come of its mail: no state, effect, message or timer.
  bool only_answers() const { return only_answers_; }
  void note_more_than_answers() { only_answers_ = false; }
  Result why_closed() const;
  std::size_t load() const { return load_.load(std::memory_order_relaxed); }
  bool mailbox_full() const;
  // For a mailbox that rejects: counts the refusal if it is full.
  Result check_room();
  // Takes a journaled message. What exceeds the bound is charged to `sender`.
  void accept(MessagePtr message, Outbox& sender);
  // The same, for mail of normal priority that is no event. It takes over one count of the message.
  void accept_plain(const Message& message, Outbox& sender);
  void find_haunts(Haunts& haunts) const;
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

  std::atomic<bool>& watched_for_jams() { return sending().watched_for_jams; }

  // Tasks: agent_tasks.cpp

  bool finish_task(Id task, const Result& given);
  // Returns the tasks it has interrupted: the given one if it is in flight, or with no id, all.
  std::vector<Id> interrupt(Id task, const Result& why);
  bool has_task(Id task) const;
  // Why the task should end early, if it should.
  Result interruption(Id task) const;

  // What people decide: agent_approval.cpp

  std::vector<MessagePtr> unapproved() const;
  // Lets the message in, or buries it for the given reason. False if it is not waiting.
  bool decide(Id message, const Result& verdict);
  // Throws if they are no tools. Lets in the mail that turns out to need no approval.
  void declare_tools(std::string_view json);
  // It has work, and none of that can go on before a person has decided.
  bool waits_only_for_approval() const;
  // Returns how many messages it has buried or interrupted.
  std::size_t cancel_trace(Id trace, const Result& why);

  // On a node: agent_abroad.cpp

  bool is_envoy() const { return is_envoy_; }
  bool is_unreachable() const { return is_unreachable_; }
  // An envoy's next mail, as tasks in flight; and their return to the front of its mailbox.
  std::vector<MessagePtr> take_for_shipping(std::size_t most, std::size_t bytes);
  void take_back_unshipped();
  // What is known of the agent that an envoy stands for.
  void mirror(bool has_ended, bool is_unreachable);
  // It takes mail after the shutdown event, until what other nodes sent before that has come.
  bool holds_shutdown() const;
  void close_for_shutdown();
  bool is_stopped_by_host() const;
  // For an envoy that has become the agent: takes its mail as its own, the older first.
  void sort_in(const std::function<bool(const Message&)>& has_arrived);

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
  // A task in flight would wait for ever for the answer to a call that it has not really made.
  void give_up_strayed(Id task);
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
  using Task = Desk::Task;
  using Signal = Desk::Signal;
  // What most agents never need.
  struct Recovery {
    Tape tape;
    std::vector<Time> failures;
    Alarm restart;
    Echoes echoes;
    bool is_resumed = false;
    Id unfinished;  // the task that was last fed again, until the plugin asks for the next
  };
  // Its failures and other news.
  struct Remarks {
    Mishaps counts;
    Result outcome;
    std::string last_fault;
    std::string illness;
    std::string stats;
    Time reported_stuck = never;
    std::size_t set_aside = 0;
    int process_id = 0;
  };
  // Made by its first send.
  struct Sending {
    Outbox outbox;
    std::atomic<const void*> last_receivers = nullptr;
    std::atomic<bool> watched_for_jams = false;
    std::set<Agent*> receivers = {};  // under the agent's lock
  };
  struct Hold {
    bool patient = false;
    bool frozen = false;
    std::function<void()> on_rest = {};
    std::function<void()> step = {};
  };
  enum class TurnEnd { idle, unfinished, other_way };
  enum class Next { nothing, step, command, stop, rest, restart, refeed, snapshot, signal, task };
  // Whoever takes this may look at anything and change anything, so it ends the agent's calm.
  class Lock {
   public:
    explicit Lock(const Agent& agent) : agent_(const_cast<Agent&>(agent)) { lock(); }
    ~Lock() {
      if (is_held_) unlock();
    }
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;

    void lock() {
      agent_.mutex_.lock();
      is_held_ = true;
      if (agent_.is_calm_) agent_.end_calm();
    }
    void unlock() {
      is_held_ = false;
      agent_.mutex_.unlock();
    }

   private:
    Agent& agent_;
    bool is_held_ = false;
  };

  Sending& sending() {
    Sending* const own = sending_.load(std::memory_order_acquire);
    return own != nullptr ? *own : begin_sending();
  }
  Sending& begin_sending();

  // Under the lock.
  Desk& desk() {
    if (!desk_) [[unlikely]]
      desk_.edit().mailbox.set_limits(spec_->mailbox);
    return desk_.edit();
  }
  void fall_idle();
  void set_process_id(int id) {
    if (id != remarks_->process_id) remarks_.edit().process_id = id;
  }
  Next next() const;
  Next next_delivery() const;
  bool is_held_back() const { return is_ahead_of_receivers() && !unjammed_; }
  bool can_take_mail() const;
  bool can_take_task() const;
  bool is_due_to_stop() const;
  bool is_at_rest() const;
  // Its state is then on its tape, not in its instance.
  bool is_rebuilding() const { return state_ == State::error || refeed_ != Refeed::none; }
  bool has_signal_outside_tasks() const { return desk_->signals.size() > desk_->task_signals; }
  Scheduler& scheduler() const;
  void wake();
  void note_fault(const std::string& reason) {
    ++remarks_.edit().counts.faults;
    remarks_.edit().last_fault = reason;
  }
  void push_signal(Signal signal);
  void update_load() {
    load_.store(static_cast<std::uint32_t>(desk_->mailbox.size() + desk_->tasks.size()),
                std::memory_order_relaxed);
  }
  std::vector<Task>::iterator find_task(Id task);

  // On the strand. Those that are given the lock may return without it.
  void perform(Next work, Lock& lock);
  void run_signal(Lock& lock);
  void run_next_task(Lock& lock);
  const Message* show_following(const Message& first, Preview& preview) const;
  bool run_task(const MessagePtr& message, Lock& lock);
  TurnEnd run_fully(Turn& turn);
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

  bool needs_approval(const Message& message) const;
  void announce_wait(const Message& message) const;
  bool is_blocked_by_approval(Id task) const;
  // Under the lock.
  void await_approval(MessagePtr message);
  std::vector<MessagePtr> end_waits(const std::function<bool(const Message&)>& is_chosen);

  // The short way for plain mail: agent_mail.cpp
  TurnEnd run_calmly(Turn& turn);
  bool handle_plainly(Turn& turn, Id& unrecorded, bool& may_go_on);
  bool count_for_snapshot(const Message& message, Duration worked);
  void conclude_plain(const Message& message, plugbay_status status, std::string_view reason);
  // Under the lock.
  bool seek_calm();
  void end_calm();
  void unlock_and_admit();

  // Supervision, on the strand: agent_restart.cpp
  Recovery& recovery();
  void fail(Result why, bool may_restart);
  void salvage(const Result& why);
  void restart();
  Result bring_up(const std::optional<SavedState>& state);
  void resume_service();
  Result deliver_taped(const Message& message, const plugbay_origin& cause, Take* take,
                       bool& pending);
  Result review_delivery(const plugbay_origin& cause, Take* take, bool is_replay, Result outcome,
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
  bool has_too_many_unapproved() const {
    return desk_->unapproved.size() >= spec_->mailbox.capacity;
  }
  void set_takes_mail(bool takes);
  void set_spec(SpecPtr spec);

  // There may be 100,000 of these, so what not all need lies elsewhere, and small members together.
  Kernel& kernel_;
  const Label label_;
  const Id id_;
  std::atomic<Sending*> sending_ = nullptr;
  std::atomic<Time> busy_since_ = never;
  std::atomic<std::uint32_t> load_ = 0;
  std::atomic<unsigned> warnings_ = 0;
  std::atomic<std::uint32_t> generation_ = 0;
  std::atomic<State> state_ = State::uninitialized;
  std::atomic<bool> ended_ = false;
  std::atomic<bool> takes_mail_ = true;
  std::atomic<bool> suspended_ = false;
  std::atomic<bool> rejects_ = false;
  std::atomic<bool> asks_approval_ = false;
  std::atomic<bool> is_metered_ = false;
  std::atomic<bool> only_answers_ = true;
  std::atomic<bool> is_envoy_ = false;
  std::atomic<bool> is_unreachable_ = false;
  // Used only on the strand.
  bool is_in_prologue_ = false;  // run() has neither slept nor taken a task yet
  bool counts_tape_ = false;     // while it is calm
  std::unique_ptr<Instance> instance_;
  std::unique_ptr<Recovery> recovery_;

  // Under the lock.
  SpecPtr spec_;
  Lazy<Desk> desk_;
  Lazy<Remarks> remarks_;
  std::unique_ptr<Hold> hold_;
  std::unique_ptr<Result> crash_;  // reported, and not yet acted on
  Throughput counts_;
  Time last_rest_ = Time::min();
  std::int32_t open_requests_ = 0;
  mutable SpinLock mutex_;
  StopMode stop_ = StopMode::none;
  bool scheduled_ = false;
  bool opened_ = false;
  bool told_to_stop_ = false;
  bool is_stopped_by_host_ = false;
  bool closing_ = false;  // its plugin's stop has been called
  bool wants_task_ = false;
  bool has_run_ = false;  // this instance has been given something
  bool wants_pause_ = false;
  bool unjammed_ = false;
  bool signalled_last_ = false;
  bool ticked_last_ = false;
  bool restart_due_ = false;
  bool ends_when_fed_ = false;
  // Nothing is to be done but to call a plain handler for its mail, and nobody has looked since.
  bool is_calm_ = false;
  enum class Refeed : char { none, anything, needs_receive } refeed_ = Refeed::none;
  enum class Snapshot : char { none, between_tasks, now } snapshot_ = Snapshot::none;
};

}  // namespace plugbay::kernel
