#include "kernel/host_api.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "kernel/describe.hpp"
#include "kernel/handles.hpp"
#include "kernel/kernel.hpp"
#include "text/text.hpp"

namespace plugbay::kernel {
namespace {

thread_local std::string last_error;

enum class From { init, start };

// Runs a body that returns a Result, if the instance is there and may make the call.
template <class Body>
plugbay_status with_agent(plugbay_instance self, From allowed, const Body& body) noexcept {
  Result result;
  try {
    const Handles::Use use(self);
    if (use.get() == nullptr) {
      result = {Status::closed, "this instance has stopped"};
    } else if (allowed == From::start && !use.get()->started()) {
      result = {Status::wrong_state, "init may not send, wait or set timers; do that in start"};
    } else {
      result = body(use.get()->agent());
    }
  } catch (const std::exception& error) {
    result = {Status::failed, error.what()};
  }
  if (!result.ok()) last_error = std::move(result.reason);
  return to_abi(result.status);
}

plugbay_origin current_cause(plugbay_instance self) {
  const Instance::Scope& scope = Instance::current();
  const bool own = scope.instance != nullptr && scope.instance->handle() == self;
  return own ? scope.cause : plugbay_origin{};
}

plugbay_outgoing widened(const plugbay_outgoing* given) {
  if (given == nullptr || given->size < offsetof(plugbay_outgoing, name)) {
    throw std::invalid_argument("set the size field of plugbay_outgoing to its sizeof");
  }
  plugbay_outgoing outgoing{};
  std::memcpy(&outgoing, given, std::min<std::size_t>(given->size, sizeof outgoing));
  return outgoing;
}

Result outcome_of(const Agent& agent, plugbay_status status, plugbay_bytes reason) {
  if (status == PLUGBAY_OK) return {};
  return {static_cast<Status>(std::max<plugbay_status>(status, PLUGBAY_FAILED)),
          reason.size == 0 ? "it gave no reason" : agent.kernel().reporter.reason(view(reason))};
}

Result found_if(bool found, std::string_view what) {
  return found ? Result() : Result{Status::not_found, fmt::format("no such {} is open", what)};
}

plugbay_status send(plugbay_instance self, const plugbay_outgoing* message, plugbay_id* id) {
  return with_agent(self, From::start, [&](Agent& agent) {
    const plugbay_outgoing outgoing = widened(message);
    const plugbay_origin cause = outgoing.cause != nullptr ? *outgoing.cause : current_cause(self);
    Id sent;
    Result result = agent.kernel().bus.send({&agent, cause}, agent.outbox(), outgoing, sent);
    if (id != nullptr) *id = sent;
    return result;
  });
}

plugbay_status reply(plugbay_instance self, const plugbay_origin* to,
                     const plugbay_outgoing* answer) {
  return with_agent(self, From::start, [&](Agent& agent) {
    if (to == nullptr) return Result{Status::invalid, "a reply needs the origin of a message"};
    return agent.kernel().bus.reply(agent, *to, widened(answer));
  });
}

plugbay_status finish(plugbay_instance self, plugbay_id task, plugbay_status outcome,
                      plugbay_bytes reason) {
  return with_agent(self, From::start, [&](Agent& agent) {
    if (Id(current_cause(self).id) == Id(task)) Instance::current().cause = {};
    return found_if(agent.finish_task(task, outcome_of(agent, outcome, reason)), "task");
  });
}

plugbay_status receive(plugbay_instance self) {
  return with_agent(self, From::start, [](Agent& agent) {
    if (!agent.pulls()) {
      return Result{Status::invalid, "receive is for an agent that has run() and no on_message"};
    }
    agent.allow_next_task();
    return Result();
  });
}

plugbay_status read_part(plugbay_instance self, plugbay_id request) {
  return with_agent(self, From::start, [&](Agent& agent) {
    return found_if(agent.kernel().requests.read_part(&agent, request), "request");
  });
}

plugbay_status wait(plugbay_instance self, std::int32_t what, std::int64_t delay, plugbay_id* id) {
  return with_agent(self, From::start, [&](Agent& agent) {
    const Id wait = new_id();
    if (id != nullptr) *id = wait;
    if (what == PLUGBAY_WAIT_TURN) {
      agent.signal(make_wake(wait), current_cause(self));
    } else if (what == PLUGBAY_WAIT_ROOM) {
      agent.signal_when_room(make_wake(wait), current_cause(self));
    } else if (what == PLUGBAY_WAIT_TIME) {
      agent.kernel().timers.sleep(agent, wait, Duration(delay), current_cause(self));
    } else {
      return Result{Status::unsupported, fmt::format("{} is not a kind of wait", what)};
    }
    return Result();
  });
}

plugbay_status cancel(plugbay_instance self, plugbay_id id) {
  return with_agent(self, From::start, [&](Agent& agent) {
    const Result why{Status::cancelled, fmt::format("\"{}\" cancelled the request", agent.name())};
    Kernel& kernel = agent.kernel();
    return found_if(
        kernel.requests.cancel(&agent, id, why) || kernel.timers.cancel_sleep(agent, id),
        "request or delay");
  });
}

plugbay_status set_timer(plugbay_instance self, plugbay_bytes name, std::int64_t delay,
                         std::int64_t period) {
  return with_agent(self, From::start, [&](Agent& agent) {
    if (name.size == 0 || name.size > limits::name_bytes) {
      return Result{Status::invalid,
                    fmt::format("a timer's name has 1 to {} bytes", limits::name_bytes)};
    }
    if (period < 0) return Result{Status::invalid, "a timer's period is negative"};
    agent.kernel().timers.set(agent, view(name), Duration(delay), Duration(period));
    return Result();
  });
}

plugbay_status cancel_timer(plugbay_instance self, plugbay_bytes name) {
  return with_agent(self, From::start, [&](Agent& agent) {
    agent.kernel().timers.cancel(agent, view(name));
    return Result();
  });
}

plugbay_status subscribe(plugbay_instance self, plugbay_bytes topic) {
  return with_agent(self, From::init, [&](Agent& agent) {
    if (const std::string problem = topic_problem(view(topic)); !problem.empty()) {
      return Result{Status::invalid, text::quoted(view(topic)) + " is not a topic: " + problem};
    }
    agent.kernel().registry.subscribe(agent, view(topic));
    return Result();
  });
}

plugbay_status unsubscribe(plugbay_instance self, plugbay_bytes topic) {
  return with_agent(self, From::init, [&](Agent& agent) {
    agent.kernel().registry.unsubscribe(agent, view(topic));
    return Result();
  });
}

plugbay_status find(plugbay_instance self, plugbay_bytes address, plugbay_output* names) {
  return with_agent(self, From::init, [&](Agent& agent) {
    for (const Agent* member : agent.kernel().registry.members(view(address))) {
      if (member->takes_mail()) names->write(names, to_abi(member->name() + '\n'));
    }
    return Result();
  });
}

plugbay_status describe_named(plugbay_instance self, plugbay_bytes name, plugbay_output* json) {
  return with_agent(self, From::init, [&](Agent& agent) {
    const std::vector<Agent*> members = agent.kernel().registry.members(view(name));
    if (members.empty()) return agent.kernel().registry.not_found(view(name));
    json->write(json, to_abi(describe(*members.front())));
    return Result();
  });
}

plugbay_status exit_agent(plugbay_instance self, plugbay_status outcome, plugbay_bytes reason) {
  return with_agent(self, From::start, [&](Agent& agent) {
    agent.exit(outcome_of(agent, outcome, reason));
    return Result();
  });
}

plugbay_status interrupted(plugbay_instance self, plugbay_id task) {
  const plugbay_status status = with_agent(self, From::init, [&](Agent& agent) {
    return agent.interruption(Id(task) ? task : current_cause(self).id);
  });
  return status == PLUGBAY_CLOSED ? PLUGBAY_STOPPED : status;
}

void log_line(plugbay_instance self, std::int32_t level, plugbay_bytes text) {
  with_agent(self, From::init, [&](Agent& agent) {
    const auto known =
        static_cast<Level>(std::clamp<std::int32_t>(level, PLUGBAY_DEBUG, PLUGBAY_ERROR));
    agent.kernel().reporter.log(known, agent.name(), view(text));
    return Result();
  });
}

}  // namespace

const plugbay_host& host_api() {
  static constexpr plugbay_host table{
      .size = sizeof(plugbay_host),
      .abi_version = PLUGBAY_ABI_VERSION,
      .send = send,
      .reply = reply,
      .finish = finish,
      .receive = receive,
      .read_part = read_part,
      .wait = wait,
      .cancel = cancel,
      .set_timer = set_timer,
      .cancel_timer = cancel_timer,
      .subscribe = subscribe,
      .unsubscribe = unsubscribe,
      .find = find,
      .describe = describe_named,
      .exit = exit_agent,
      .interrupted = interrupted,
      .log = log_line,
      .now = [](plugbay_instance) { return wall_time(); },
      .random = [](plugbay_instance) { return random_bits(); },
      .retain =
          [](const plugbay_message* message) {
            intrusive_ptr_add_ref(static_cast<const Message*>(message));
          },
      .release =
          [](const plugbay_message* message) {
            intrusive_ptr_release(static_cast<const Message*>(message));
          },
      .last_error = [] { return to_abi(last_error); },
      .extension = [](plugbay_bytes, std::uint32_t) -> const void* { return nullptr; },
  };
  return table;
}

}  // namespace plugbay::kernel
