#include "kernel/host_api.hpp"

#include <fmt/format.h>
#include <plugbay/tools.h>

#include <algorithm>
#include <cstring>

#include "kernel/describe.hpp"
#include "kernel/handles.hpp"
#include "kernel/kernel.hpp"
#include "kernel/plugin_structs.hpp"
#include "text/text.hpp"

namespace plugbay::kernel {
namespace {

thread_local std::string last_error;

enum class From { init, start };

// Runs a body that returns a Result, if the instance is there and may make the call.
template <class Body>
plugbay_status with_instance(plugbay_instance self, From allowed, const Body& body) noexcept {
  Result result;
  try {
    const Handles::Use use(self);
    const auto phase = use.get() == nullptr ? Instance::Phase::stopped : use.get()->phase();
    if (phase == Instance::Phase::stopped) {
      result = {Status::closed, "this instance has stopped"};
    } else if (allowed == From::start && phase != Instance::Phase::started) {
      result = {Status::wrong_state, "init may not send, wait or set timers; do that in start"};
    } else {
      result = body(*use.get());
    }
  } catch (const Error& error) {
    result = {error.status(), error.what()};
  } catch (const std::exception& error) {
    result = {Status::failed, error.what()};
  }
  if (!result.ok()) last_error = std::move(result.reason);
  return to_abi(result.status);
}

// What this thread is doing for the instance; nothing, if it is one of the plugin's own threads.
const Instance::Scope& scope_of(plugbay_instance self) {
  static constexpr Instance::Scope outside;
  const Instance::Scope& scope = Instance::current();
  return scope.instance != nullptr && scope.instance->handle() == self ? scope : outside;
}

// What a call gives back besides its status.
struct Yield {
  plugbay_id value = {};
  std::string text = {};
};

// Once its task has finished, a coroutine is only getting ready for the next.
bool is_in_take(const Instance::Scope& scope) {
  return scope.message != nullptr &&
         (Id(scope.cause.id) || (scope.message->kind == PLUGBAY_REPLY && !scope.has_finished));
}

Occasion occasion_of(const Instance::Scope& scope) {
  if (scope.instance == nullptr) return Occasion::other;
  if (scope.instance->phase() == Instance::Phase::initializing) return Occasion::opening;
  return is_in_take(scope) ? Occasion::take
                           : scope.instance->agent().occasion_outside_tasks(scope.call);
}

// What replay needs of the calls outside a take.
bool is_reading(HostCall call) {
  return call == HostCall::now || call == HostCall::random || call == HostCall::find ||
         call == HostCall::describe;
}

// Tells one call from another, the same in every host.
std::uint64_t mark_of(plugbay_bytes first, plugbay_bytes second) {
  return (text::stable_hash(view(first)) * 31 + text::stable_hash(view(second))) | 1U;
}

// For a call whose effect must not happen twice: its answer is journaled, and while a take is fed
// again, it comes from the tape.
template <class Body>
plugbay_status taped(plugbay_instance self, HostCall call, From allowed, Yield& yield,
                     const Body& body) noexcept {
  return with_instance(self, allowed, [&](Instance& instance) -> Result {
    Agent& agent = instance.agent();
    const Instance::Scope& scope = scope_of(self);
    const bool in_take = is_in_take(scope);
    Take* const take = in_take ? scope.take : nullptr;
    if (take != nullptr && take->strays_by(call)) agent.give_up_strayed(scope.cause.id);
    if (std::optional<HostAnswer> answer = take != nullptr ? take->recall(call) : std::nullopt) {
      if (answer->status != Status::ok) return {answer->status, std::move(answer->text)};
      yield = {answer->value, std::move(answer->text)};
      return {};
    }
    if (call == HostCall::send || call == HostCall::set_timer || call == HostCall::spawn ||
        call == HostCall::subscribe)
      agent.note_more_than_answers();
    Result result = body(agent);
    // A message that was accepted is its own record.
    const bool is_posted = result.ok() && (call == HostCall::send || call == HostCall::reply);
    const bool is_journaled =
        in_take ? !is_posted : is_reading(call) && occasion_of(scope) == Occasion::opening;
    if (take == nullptr && !is_journaled) return result;
    HostAnswer answer{call, result.status, yield.value, result.ok() ? yield.text : result.reason};
    if (is_journaled)
      agent.kernel().recorder.answered(agent.name(), answer,
                                       in_take ? Occasion::take : Occasion::opening);
    if (take != nullptr) take->note(std::move(answer));
    return result;
  });
}

template <class Body>
plugbay_status taped(plugbay_instance self, HostCall call, From allowed,
                     const Body& body) noexcept {
  Yield unused;
  return taped(self, call, allowed, unused, body);
}

// For a body that returns text.
template <class Body>
plugbay_status taped_text(plugbay_instance self, HostCall call, From allowed, plugbay_output* out,
                          const Body& body) {
  Yield yield;
  const plugbay_status status =
      taped(self, call, allowed, yield, [&](Agent& agent) { return body(agent, yield.text); });
  if (status == PLUGBAY_OK && out != nullptr) out->write(out, to_abi(yield.text));
  return status;
}

std::uint64_t taped_number(plugbay_instance self, HostCall call, std::uint64_t fresh) {
  Yield yield{{0, fresh}};
  if (scope_of(self).instance != nullptr)
    taped(self, call, From::init, yield, [](Agent&) { return Result(); });
  return yield.value.low;
}

Result outcome_of(const Agent& agent, plugbay_status status, plugbay_bytes reason) {
  if (status == PLUGBAY_OK) return {};
  return {static_cast<Status>(std::max<plugbay_status>(status, PLUGBAY_FAILED)),
          reason.size == 0 ? "it gave no reason" : agent.kernel().reporter.reason(view(reason))};
}

Result found_if(bool found, std::string_view what) {
  return found ? Result() : Result{Status::not_found, fmt::format("no such {} is open", what)};
}

// Most sends come from a handler that is not being taped, and go where one has gone before.
Id post_from_handler(plugbay_instance self, const plugbay_outgoing* message) noexcept try {
  const Instance::Scope& scope = scope_of(self);
  if (!is_in_take(scope) || scope.take != nullptr || message == nullptr ||
      message->size < sizeof *message || scope.instance->phase() != Instance::Phase::started)
    return {};
  Agent& agent = scope.instance->agent();
  return Bus::post({agent.kernel(), &agent, agent.outbox(), agent.routes()}, *message,
                   message->cause != nullptr ? *message->cause : scope.cause, Occasion::take, 0);
} catch (const std::exception&) {
  return {};
}

[[gnu::noinline]] plugbay_status send_fully(plugbay_instance self, const plugbay_outgoing* message,
                                            plugbay_id* id) {
  Yield yield;
  const plugbay_status status = taped(self, HostCall::send, From::start, yield, [&](Agent& agent) {
    const plugbay_outgoing outgoing = widened(message);
    const plugbay_origin cause = outgoing.cause != nullptr ? *outgoing.cause : scope_of(self).cause;
    Provenance provenance{occasion_of(scope_of(self))};
    // A request is made again, since the answer to the first may have gone with the old instance.
    if (Echoes::covers(provenance.occasion) && (outgoing.flags & PLUGBAY_REQUEST) == 0) {
      provenance.mark = mark_of(outgoing.to, outgoing.payload);
      yield.value = new_id();
      if (agent.is_echo(provenance.occasion, provenance.mark)) return Result();
    }
    Id sent;
    // A new instance is started by steps of its agent, so any call into it is part of a turn.
    RouteCache* const routes = scope_of(self).instance != nullptr ? &agent.routes() : nullptr;
    Result result = agent.kernel().bus.send({&agent, cause}, agent.outbox(), outgoing, sent,
                                            provenance, routes);
    yield.value = sent;
    return result;
  });
  if (id != nullptr) *id = yield.value;
  return status;
}

[[gnu::flatten]] plugbay_status send(plugbay_instance self, const plugbay_outgoing* message,
                                     plugbay_id* id) {
  const Id posted = post_from_handler(self, message);
  if (!posted) return send_fully(self, message, id);
  if (id != nullptr) *id = posted;
  return PLUGBAY_OK;
}

plugbay_status reply(plugbay_instance self, const plugbay_origin* to,
                     const plugbay_outgoing* answer) {
  return taped(self, HostCall::reply, From::start, [&](Agent& agent) {
    if (to == nullptr) return Result{Status::invalid, "a reply needs the origin of a message"};
    return agent.kernel().bus.reply(agent, *to, widened(answer),
                                    is_in_take(scope_of(self)) ? Occasion::take : Occasion::other);
  });
}

plugbay_status finish(plugbay_instance self, plugbay_id task, plugbay_status outcome,
                      plugbay_bytes reason) {
  if (const Instance::Scope& scope = scope_of(self);
      outcome != PLUGBAY_OK && scope.take != nullptr && Id(scope.cause.id) == Id(task)) {
    with_instance(self, From::start, [&](const Instance& instance) {
      instance.agent().check_refed(*scope.take, outcome_of(instance.agent(), outcome, reason));
      return Result();
    });
  }
  const plugbay_status status = taped(self, HostCall::finish, From::start, [&](Agent& agent) {
    return found_if(agent.finish_task(task, outcome_of(agent, outcome, reason)), "task");
  });
  if (Id(task) && Id(scope_of(self).cause.id) == Id(task)) Instance::leave_task();
  return status;
}

plugbay_status receive(plugbay_instance self) {
  return with_instance(self, From::start, [](const Instance& instance) {
    if (!instance.spec().pulls())
      return Result{Status::invalid, "receive is for an agent that has run() and no on_message"};
    instance.agent().allow_next_task();
    return Result();
  });
}

plugbay_status read_part(plugbay_instance self, plugbay_id request) {
  return taped(self, HostCall::read_part, From::start, [&](Agent& agent) {
    agent.kernel().recorder.note({Note::Kind::wants_part, agent.name(), {}, request});
    return found_if(agent.kernel().requests.read_part(&agent, request), "request");
  });
}

plugbay_status wait(plugbay_instance self, std::int32_t what, std::int64_t delay, plugbay_id* id) {
  Yield yield;
  const plugbay_status status = taped(self, HostCall::wait, From::start, yield, [&](Agent& agent) {
    const Id wait = yield.value = new_id();
    const plugbay_origin& cause = scope_of(self).cause;
    if (Id(cause.id)) {
      const std::int64_t due = what == PLUGBAY_WAIT_TIME ? agent.kernel().timeline.wall_time() +
                                                               std::min(delay, century.count())
                                                         : 0;
      agent.kernel().recorder.note({Note::Kind::waits, agent.name(), {}, wait, due});
    } else if (what == PLUGBAY_WAIT_TIME && scope_of(self).instance != nullptr) {
      agent.note_loose_sleep();
    }
    if (what == PLUGBAY_WAIT_TURN) {
      agent.signal(make_wake(wait), cause);
    } else if (what == PLUGBAY_WAIT_ROOM) {
      agent.signal_when_room(make_wake(wait), cause);
    } else if (what == PLUGBAY_WAIT_TIME) {
      agent.kernel().timers.sleep(agent, wait, Duration(delay), cause);
    } else {
      return Result{Status::unsupported, fmt::format("{} is not a kind of wait", what)};
    }
    return Result();
  });
  if (id != nullptr) *id = yield.value;
  return status;
}

plugbay_status cancel(plugbay_instance self, plugbay_id id) {
  return taped(self, HostCall::cancel, From::start, [&](Agent& agent) {
    const Result why{Status::cancelled, fmt::format("\"{}\" cancelled the request", agent.name())};
    Kernel& kernel = agent.kernel();
    if (agent.is_suspended()) return Result();
    kernel.recorder.note({Note::Kind::waits_no_more, agent.name(), {}, id});
    return found_if(
        kernel.requests.cancel(&agent, id, why) || kernel.timers.cancel_sleep(agent, id),
        "request or delay");
  });
}

plugbay_status set_timer(plugbay_instance self, plugbay_bytes name, std::int64_t delay,
                         std::int64_t period) {
  return taped(self, HostCall::set_timer, From::start, [&](Agent& agent) {
    if (name.size == 0 || name.size > limits::name_bytes) {
      return Result{Status::invalid,
                    fmt::format("a timer's name has 1 to {} bytes", limits::name_bytes)};
    }
    if (period < 0) return Result{Status::invalid, "a timer's period is negative"};
    // Or each reload would put off the timers that start sets.
    const Instance::Scope& scope = scope_of(self);
    const bool starts_again =
        scope.instance != nullptr && scope.instance->succeeds_another() && scope.message == nullptr;
    const Provenance provenance{occasion_of(scope), mark_of(name, to_abi(std::to_string(period)))};
    if (agent.is_echo(provenance.occasion, provenance.mark)) return Result();
    agent.kernel().timers.set(agent, view(name), Duration(delay), Duration(period), starts_again,
                              provenance);
    return Result();
  });
}

plugbay_status cancel_timer(plugbay_instance self, plugbay_bytes name) {
  return taped(self, HostCall::cancel_timer, From::start, [&](Agent& agent) {
    if (!agent.is_suspended()) agent.kernel().timers.cancel(agent, view(name));
    return Result();
  });
}

plugbay_status subscribe(plugbay_instance self, plugbay_bytes topic) {
  return taped(self, HostCall::subscribe, From::init, [&](Agent& agent) {
    if (const std::string problem = topic_problem(view(topic)); !problem.empty()) {
      return Result{Status::invalid, text::quoted(view(topic)) + " is not a topic: " + problem};
    }
    agent.kernel().recorder.note({Note::Kind::subscribed, agent.name(), view(topic), {}, 1});
    agent.kernel().registry.subscribe(agent, view(topic));
    return Result();
  });
}

plugbay_status unsubscribe(plugbay_instance self, plugbay_bytes topic) {
  return taped(self, HostCall::unsubscribe, From::init, [&](Agent& agent) {
    agent.kernel().recorder.note({Note::Kind::subscribed, agent.name(), view(topic), {}, 0});
    agent.kernel().registry.unsubscribe(agent, view(topic));
    return Result();
  });
}

plugbay_status find(plugbay_instance self, plugbay_bytes address, plugbay_output* names) {
  return taped_text(self, HostCall::find, From::init, names, [&](Agent& agent, std::string& lines) {
    for (const Agent* member : agent.kernel().registry.members(view(address))) {
      if (member->takes_mail()) lines += member->name() + '\n';
    }
    return Result();
  });
}

plugbay_status describe_named(plugbay_instance self, plugbay_bytes name, plugbay_output* json) {
  return taped_text(
      self, HostCall::describe, From::init, json, [&](Agent& agent, std::string& text) {
        const std::vector<Agent*> members = agent.kernel().registry.members(view(name));
        if (members.empty()) return agent.kernel().registry.not_found(view(name));
        text = describe(*members.front());
        return Result();
      });
}

plugbay_status exit_agent(plugbay_instance self, plugbay_status outcome, plugbay_bytes reason) {
  return with_instance(self, From::start, [&](const Instance& instance) {
    if (!instance.is_leaving())
      instance.agent().exit(outcome_of(instance.agent(), outcome, reason));
    return Result();
  });
}

plugbay_status spawn(plugbay_instance self, plugbay_bytes entry, plugbay_output* name) {
  return taped_text(self, HostCall::spawn, From::start, name,
                    [&](Agent& agent, std::string& child) {
                      try {
                        child = agent.kernel().spawn(agent, view(entry));
                      } catch (const Error& error) {
                        return Result{error.status(), error.what()};
                      }
                      return Result();
                    });
}

plugbay_status dismiss(plugbay_instance self, plugbay_bytes name) {
  return taped(self, HostCall::dismiss, From::start, [&](Agent& agent) {
    std::vector<Agent*> children = agent.kernel().registry.members(view(name));
    std::erase_if(children,
                  [&](const Agent* each) { return each->spec()->parent != agent.name(); });
    for (Agent* child : children) child->stop(StopMode::when_drained);
    if (!children.empty()) return Result();
    return Result{Status::not_found,
                  fmt::format("\"{}\" has no child {}", agent.name(), text::quoted(view(name)))};
  });
}

plugbay_status interrupted(plugbay_instance self, plugbay_id task) {
  const plugbay_status status = with_instance(self, From::init, [&](const Instance& instance) {
    if (instance.is_leaving()) return Result{Status::stopped, "this instance is being replaced"};
    return instance.agent().interruption(Id(task) ? task : scope_of(self).cause.id);
  });
  return status == PLUGBAY_CLOSED ? PLUGBAY_STOPPED : status;
}

std::int64_t now(plugbay_instance self) {
  const Handles::Use use(self);
  const std::int64_t time =
      use.get() != nullptr ? use.get()->agent().kernel().timeline.wall_time() : wall_time();
  return static_cast<std::int64_t>(
      taped_number(self, HostCall::now, static_cast<std::uint64_t>(time)));
}

std::uint64_t random_number(plugbay_instance self) {
  const Handles::Use use(self);
  return taped_number(self, HostCall::random,
                      use.get() != nullptr ? use.get()->random() : random_bits());
}

void log_line(plugbay_instance self, std::int32_t level, plugbay_bytes text) {
  const Take* const take = scope_of(self).take;
  if (take != nullptr && take->complete) return;
  with_instance(self, From::init, [&](const Instance& instance) {
    const auto known =
        static_cast<Level>(std::clamp<std::int32_t>(level, PLUGBAY_DEBUG, PLUGBAY_ERROR));
    instance.agent().kernel().reporter.log(known, instance.agent().name(), view(text));
    return Result();
  });
}

plugbay_status declare_tools(plugbay_instance self, plugbay_bytes tools) {
  return with_instance(self, From::start, [&](const Instance& instance) {
    instance.agent().declare_tools(view(tools));
    return Result();
  });
}

const void* find_extension(plugbay_bytes name, std::uint32_t revision) {
  static constexpr plugbay_tools tools{sizeof tools, declare_tools};
  if (view(name) == PLUGBAY_TOOLS_NAME && revision == PLUGBAY_TOOLS_REVISION) return &tools;
  if (view(name) == PLUGBAY_DOOR_NAME && revision == PLUGBAY_DOOR_REVISION) return &door_table();
  if (view(name) == PLUGBAY_LINK_NAME && revision == PLUGBAY_LINK_REVISION) return &link_table();
  return nullptr;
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
      .spawn = spawn,
      .dismiss = dismiss,
      .interrupted = interrupted,
      .log = log_line,
      .now = now,
      .random = random_number,
      .retain = retain_message,
      .release = release_message,
      .last_error = [] { return to_abi(last_error); },
      .extension = find_extension,
  };
  return table;
}

}  // namespace plugbay::kernel
