#include "replay/script.hpp"

#include <algorithm>

#include "isolation/idle_host.hpp"
#include "kernel/plugin_structs.hpp"

namespace plugbay::replay {
namespace {

using kernel::HostAnswer;
using kernel::HostCall;

thread_local std::string last_error;

// The first unused answer to a call of this kind, so that one call more or less disturbs no other.
HostAnswer answer_to(HostCall call) {
  Script* const script = Script::current();
  HostAnswer answer{call, Status::ok, kernel::new_id(), call == HostCall::describe ? "{}" : ""};
  if (call == HostCall::now) answer.value.low = static_cast<std::uint64_t>(kernel::wall_time());
  if (script == nullptr) return answer;
  std::deque<RecordedCall>& calls = script->is_in_delivery ? script->calls : script->outside_calls;
  const auto found =
      std::ranges::find(calls, call, [](const RecordedCall& each) { return each.answer.call; });
  if (found == calls.end()) return answer;
  answer = std::move(found->answer);
  calls.erase(found);
  if (answer.status != Status::ok) last_error = answer.text;
  return answer;
}

plugbay_status note_output(HostCall call, const plugbay_outgoing* given, plugbay_id* id) {
  const HostAnswer answer = answer_to(call);
  if (id != nullptr) *id = answer.value;
  Script* const script = Script::current();
  if (answer.status != Status::ok || script == nullptr) return to_abi(answer.status);
  const plugbay_outgoing outgoing = kernel::widened(given);
  const bool is_reply = call == HostCall::reply;
  (script->is_in_delivery ? script->sent : script->sent_outside)
      .push_back({is_reply, std::string(is_reply ? "" : view(outgoing.to)),
                  std::string(view(outgoing.name)), std::string(view(outgoing.payload)),
                  std::string(view(outgoing.metadata)), outgoing.content, outgoing.priority,
                  is_reply ? outgoing.status : 0,
                  outgoing.flags & (PLUGBAY_REQUEST | PLUGBAY_PART)});
  return PLUGBAY_OK;
}

template <HostCall call, class... Arguments>
void follow(plugbay_status (*&function)(Arguments...)) {
  function = [](Arguments...) { return to_abi(answer_to(call).status); };
}

template <HostCall call>
plugbay_status give_text(plugbay_instance, plugbay_bytes, plugbay_output* out) {
  const HostAnswer answer = answer_to(call);
  if (answer.status == Status::ok && out != nullptr) out->write(out, to_abi(answer.text));
  return to_abi(answer.status);
}

plugbay_status finish(plugbay_instance, plugbay_id task, plugbay_status outcome, plugbay_bytes) {
  const Status status = answer_to(HostCall::finish).status;
  if (Script* const script = Script::current();
      script != nullptr && script->is_in_delivery && script->task == Id(task)) {
    script->failed = outcome != PLUGBAY_OK;
    script->is_in_delivery = false;
  }
  return to_abi(status);
}

plugbay_status wait(plugbay_instance, std::int32_t, std::int64_t, plugbay_id* id) {
  const HostAnswer answer = answer_to(HostCall::wait);
  if (id != nullptr) *id = answer.value;
  Script* const script = Script::current();
  if (script != nullptr && !(script->is_in_delivery && script->task))
    script->wakes.emplace_back(answer.value);
  return to_abi(answer.status);
}

plugbay_host scripted_table() {
  plugbay_host host = isolation::idle_host();
  host.send = [](plugbay_instance, const plugbay_outgoing* message, plugbay_id* id) {
    return note_output(HostCall::send, message, id);
  };
  host.reply = [](plugbay_instance, const plugbay_origin*, const plugbay_outgoing* answer) {
    return note_output(HostCall::reply, answer, nullptr);
  };
  host.finish = finish;
  host.wait = wait;
  host.receive = [](plugbay_instance) -> plugbay_status {
    if (Script::current() != nullptr) Script::current()->wants_task = true;
    return PLUGBAY_OK;
  };
  host.exit = [](plugbay_instance, plugbay_status, plugbay_bytes) -> plugbay_status {
    if (Script::current() != nullptr) Script::current()->has_exited = true;
    return PLUGBAY_OK;
  };
  follow<HostCall::read_part>(host.read_part);
  follow<HostCall::cancel>(host.cancel);
  follow<HostCall::set_timer>(host.set_timer);
  follow<HostCall::cancel_timer>(host.cancel_timer);
  follow<HostCall::subscribe>(host.subscribe);
  follow<HostCall::unsubscribe>(host.unsubscribe);
  follow<HostCall::dismiss>(host.dismiss);
  host.find = give_text<HostCall::find>;
  host.describe = give_text<HostCall::describe>;
  host.spawn = give_text<HostCall::spawn>;
  host.now = [](plugbay_instance) {
    return static_cast<std::int64_t>(answer_to(HostCall::now).value.low);
  };
  host.random = [](plugbay_instance) { return answer_to(HostCall::random).value.low; };
  host.last_error = [] { return to_abi(last_error); };
  return host;
}

}  // namespace

Script*& Script::current() {
  thread_local Script* script = nullptr;
  return script;
}

const plugbay_host& scripted_host() {
  static const plugbay_host table = scripted_table();
  return table;
}

}  // namespace plugbay::replay
