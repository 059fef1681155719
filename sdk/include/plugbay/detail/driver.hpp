// Turns the host's calls into calls of an agent's members and turns of its coroutines.
#pragma once

#include <plugbay/context.hpp>

#include <concepts>
#include <map>
#include <memory>
#include <optional>

namespace plugbay::detail {

template <class Agent>
concept Runs = requires(Agent agent, Context& ctx) {
  { agent.run(ctx) } -> std::same_as<Task<>>;
};
template <class Agent>
concept Handles =
    requires(Agent agent, Context& ctx, const Message& msg) { agent.on_message(ctx, msg); };
template <class Agent>
concept Ticks =
    requires(Agent agent, Context& ctx, const Message& msg) { agent.on_timer(ctx, msg); };
template <class Agent>
concept Pulls = Runs<Agent> && !Handles<Agent>;

template <class Agent>
class Driver {
 public:
  template <class Factory>
  Driver(const plugbay_setup& setup, const Factory& make) : context(setup), agent(make()) {}

  Context context;
  Agent agent;

  // run() begins on the agent's first turn, which comes once every agent has started.
  void schedule_run() {
    if constexpr (Runs<Agent>) {
      plugbay_id wake{};
      context.check(context.host().wait(context.self(), PLUGBAY_WAIT_TURN, 0, &wake));
      coroutines().run_wake = wake;
    }
  }

  plugbay_status deliver(const plugbay_message& raw) {
    const Message message(context.host(), raw, Message::Borrowed());
    switch (raw.kind) {
      case PLUGBAY_TIMER:
        return deliver_timer(message);
      case PLUGBAY_MAIL:
        return deliver_mail(message);
      case PLUGBAY_REPLY:
        deliver_reply(message);
        break;
      case PLUGBAY_WAKE:
        deliver_wake(message);
        break;
      default:
        break;
    }
    return PLUGBAY_OK;
  }

  void interrupt(Id task) {
    if (std::optional<Job>& main = coroutines().main;
        main && main->task && main->task->id() == task) {
      main.reset();
      schedule_run();
    }
    coroutines().jobs.erase(task);
    if constexpr (requires { agent.on_interrupt(context, task); })
      agent.on_interrupt(context, task);
  }

  plugbay_status stop(std::int32_t reason) {
    context.stop_reason_ = reason;
    if (coroutines_) coroutines_->end_all();
    if constexpr (requires {
                    { agent.on_stop(context) } -> std::same_as<Task<>>;
                  }) {
      Job& job = coroutines().main.emplace();
      job.root.emplace(agent.on_stop(context)).start_on(job);
      advance(job);
      return PLUGBAY_PENDING;
    } else {
      if constexpr (requires { agent.on_stop(context); }) agent.on_stop(context);
      return PLUGBAY_OK;
    }
  }

 private:
  struct Job : Fiber {
    std::optional<Task<>> root;
  };

  struct Coroutines {
    std::optional<Job> main;
    std::map<Id, Job> jobs;
    Id run_wake;

    void end_all() {
      run_wake = {};
      main.reset();
      jobs.clear();
    }
  };

  Coroutines& coroutines() {
    if (!coroutines_) coroutines_ = std::make_unique<Coroutines>();
    return *coroutines_;
  }

  plugbay_status deliver_timer(const Message& timer) {
    if constexpr (Ticks<Agent>) {
      // The tick used up the request for mail that run() is still waiting on.
      if constexpr (Pulls<Agent>) context.host().receive(context.self());
      return handle(timer, [this](const Message& held) { return agent.on_timer(context, held); });
    } else {
      return deliver_mail(timer);
    }
  }

  plugbay_status deliver_mail(const Message& mail) {
    if constexpr (Handles<Agent>) {
      return handle(mail, [this](const Message& held) { return agent.on_message(context, held); });
    } else if constexpr (Runs<Agent>) {
      Fiber* fiber = context.waiting().mail.fill(mail);
      fiber->task = mail;
      advance(*static_cast<Job*>(fiber));
      return PLUGBAY_PENDING;
    } else {
      throw Error(Status::unsupported, "it takes no mail");
    }
  }

  template <class Member>
  plugbay_status handle(const Message& task, const Member& member) {
    if constexpr (std::same_as<decltype(member(task)), Task<>>) {
      Job& job = coroutines().jobs[task.id()];
      job.root.emplace(member(job.task.emplace(task))).start_on(job);
      advance(job);
      return PLUGBAY_PENDING;
    } else {
      member(task);
      return context.deferred_ == task.id().low ? PLUGBAY_PENDING : PLUGBAY_OK;
    }
  }

  void deliver_reply(const Message& reply) {
    if (resume_waiter(reply)) return;
    if constexpr (requires { agent.on_reply(context, reply); }) {
      static_assert(std::same_as<decltype(agent.on_reply(context, reply)), void>,
                    "on_reply is a plain function; in a coroutine, await ctx.ask()");
      agent.on_reply(context, reply);
    }
  }

  void deliver_wake(const Message& wake) {
    if constexpr (Runs<Agent>) {
      if (wake.parent() == coroutines().run_wake) {
        Job& job = coroutines().main.emplace();
        job.root.emplace(agent.run(context)).start_on(job);
        return advance(job);
      }
    }
    resume_waiter(wake);
  }

  bool resume_waiter(const Message& message) {
    if (!context.waiting_) return false;
    const auto slot = context.waiting().slots.find(message.parent());
    if (slot == context.waiting().slots.end()) return false;
    if (Fiber* fiber = slot->second.fill(message)) advance(*static_cast<Job*>(fiber));
    return true;
  }

  void advance(Job& job) {
    context.waiting().running = &job;
    job.drive();
    context.waiting().running = nullptr;
    if (!job.root || !job.root->done()) return;
    TextOutput reason;
    const plugbay_status outcome = guard(&reason, [&root = *job.root] {
      root.result();
      return PLUGBAY_OK;
    });
    const Id task = job.task ? job.task->id() : Id();
    std::optional<Job>& main = coroutines().main;
    const bool is_main = main && &job == &*main;
    // A failed task costs only that task: run() starts again from the top.
    const bool runs_again = is_main && outcome != PLUGBAY_OK && task;
    // Before the task ends, or a crash between the two would lose the agent's end.
    if (is_main && !runs_again) {
      context.host().exit(context.self(), outcome == PLUGBAY_OK ? outcome : PLUGBAY_CRASHED,
                          to_abi(reason.text));
    }
    if (task && (!job.is_deferred || outcome != PLUGBAY_OK))
      context.host().finish(context.self(), task, outcome, to_abi(reason.text));
    if (is_main) {
      main.reset();
    } else {
      coroutines().jobs.erase(task);
    }
    if (runs_again) schedule_run();
  }

  // Declared after the agent, so that frames are destroyed while it still exists.
  std::unique_ptr<Coroutines> coroutines_;
};

}  // namespace plugbay::detail
