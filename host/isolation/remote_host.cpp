#include "isolation/remote_host.hpp"

#include <plugbay/tools.h>

#include <mutex>
#include <plugbay/error.hpp>
#include <plugbay/payload.hpp>

#include "kernel/plugin_structs.hpp"
#include "platform/child_process.hpp"

namespace plugbay::isolation {
namespace {

thread_local Channel* own_channel = nullptr;
thread_local std::string last_error;
Channel* shared_channel = nullptr;
std::mutex shared_mutex;

plugbay_status ask_host(const Packet& call, plugbay_id* value = nullptr,
                        plugbay_output* out = nullptr) {
  std::unique_lock lock(shared_mutex, std::defer_lock);
  if (own_channel == nullptr) lock.lock();
  Channel& channel = own_channel != nullptr ? *own_channel : *shared_channel;
  const std::optional<Packet> result = channel.write(call) ? channel.read() : std::nullopt;
  if (!result) platform::kill_own_group();
  if (result->first != PLUGBAY_OK) {
    last_error = result->text();
  } else if (out != nullptr) {
    out->write(out, result->message.payload);
  }
  if (value != nullptr) *value = result->message.parent;
  return static_cast<plugbay_status>(result->first);
}

plugbay_status pass_on(Op op, const plugbay_outgoing* given, const plugbay_origin* answered,
                       plugbay_id* id) {
  try {
    const plugbay_outgoing outgoing = kernel::widened(given);
    return ask_host(Packet::with_outgoing(op, outgoing, op == Op::send ? outgoing.cause : answered),
                    id);
  } catch (const Error& error) {
    last_error = error.what();
    return to_abi(error.status());
  }
}

template <Op op>
plugbay_status with_id(plugbay_instance, plugbay_id id) {
  return ask_host(Packet::with_id(op, id));
}

template <Op op>
plugbay_status with_text(plugbay_instance, plugbay_bytes text) {
  return ask_host(Packet::with_text(op, text));
}

template <Op op>
plugbay_status for_text(plugbay_instance, plugbay_bytes text, plugbay_output* out) {
  return ask_host(Packet::with_text(op, text), nullptr, out);
}

template <Op op, class Number>
Number for_number(plugbay_instance) {
  plugbay_id value{};
  ask_host({op}, &value);
  return static_cast<Number>(value.low);
}

plugbay_host remote_table() {
  plugbay_host host{};
  host.size = sizeof host;
  host.abi_version = PLUGBAY_ABI_VERSION;
  host.retain = kernel::retain_message;
  host.release = kernel::release_message;
  host.extension = [](plugbay_bytes name, std::uint32_t revision) -> const void* {
    static constexpr plugbay_tools tools{sizeof tools, with_text<Op::declare_tools>};
    return view(name) == PLUGBAY_TOOLS_NAME && revision == PLUGBAY_TOOLS_REVISION ? &tools
                                                                                  : nullptr;
  };
  host.send = [](plugbay_instance, const plugbay_outgoing* message, plugbay_id* id) {
    return pass_on(Op::send, message, nullptr, id);
  };
  host.reply = [](plugbay_instance, const plugbay_origin* to, const plugbay_outgoing* answer) {
    return pass_on(Op::reply, answer, to, nullptr);
  };
  host.finish = [](plugbay_instance, plugbay_id task, plugbay_status outcome,
                   plugbay_bytes reason) {
    Packet call = Packet::with_id(Op::finish, task, outcome);
    call.message.payload = reason;
    return ask_host(call);
  };
  host.receive = [](plugbay_instance) { return ask_host({Op::receive}); };
  host.read_part = with_id<Op::read_part>;
  host.wait = [](plugbay_instance, std::int32_t what, std::int64_t delay, plugbay_id* id) {
    return ask_host({Op::wait, what, delay}, id);
  };
  host.cancel = with_id<Op::cancel>;
  host.set_timer = [](plugbay_instance, plugbay_bytes name, std::int64_t delay,
                      std::int64_t period) {
    return ask_host(Packet::with_text(Op::set_timer, name, delay, period));
  };
  host.cancel_timer = with_text<Op::cancel_timer>;
  host.subscribe = with_text<Op::subscribe>;
  host.unsubscribe = with_text<Op::unsubscribe>;
  host.find = for_text<Op::find>;
  host.describe = for_text<Op::describe_agent>;
  host.exit = [](plugbay_instance, plugbay_status outcome, plugbay_bytes reason) {
    return ask_host(Packet::with_text(Op::exit, reason, outcome));
  };
  host.spawn = for_text<Op::spawn>;
  host.dismiss = with_text<Op::dismiss>;
  host.interrupted = with_id<Op::interrupted>;
  host.log = [](plugbay_instance, std::int32_t level, plugbay_bytes text) {
    ask_host(Packet::with_text(Op::log, text, level));
  };
  host.now = for_number<Op::now, std::int64_t>;
  host.random = for_number<Op::random, std::uint64_t>;
  host.last_error = [] { return to_abi(last_error); };
  return host;
}

}  // namespace

const plugbay_host& connect_to_host(Channel& calls, Channel& threads) {
  own_channel = &calls;
  shared_channel = &threads;
  static const plugbay_host table = remote_table();
  return table;
}

}  // namespace plugbay::isolation
