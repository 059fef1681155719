// The host's end of a child's calls; remote_host.cpp is the other.
#include <plugbay/tools.h>

#include <plugbay/detail/output.hpp>

#include "isolation/worker.hpp"

namespace plugbay::isolation {
namespace {

struct Yield {
  plugbay_id value = {};
  detail::TextOutput text;
};

plugbay_status perform(const plugbay_host& host, plugbay_instance self, const Packet& call,
                       Yield& yield) {
  const plugbay_outgoing outgoing = call.outgoing();
  const plugbay_bytes text = call.message.payload;
  const plugbay_id id = call.message.parent;
  const auto small = static_cast<std::int32_t>(call.first);
  switch (call.op) {
    case Op::send:
      return host.send(self, &outgoing, &yield.value);
    case Op::reply:
      return host.reply(self, outgoing.cause, &outgoing);
    case Op::finish:
      return host.finish(self, id, small, text);
    case Op::receive:
      return host.receive(self);
    case Op::read_part:
      return host.read_part(self, id);
    case Op::wait:
      return host.wait(self, small, call.second, &yield.value);
    case Op::cancel:
      return host.cancel(self, id);
    case Op::set_timer:
      return host.set_timer(self, text, call.first, call.second);
    case Op::cancel_timer:
      return host.cancel_timer(self, text);
    case Op::subscribe:
      return host.subscribe(self, text);
    case Op::unsubscribe:
      return host.unsubscribe(self, text);
    case Op::declare_tools:
      return static_cast<const plugbay_tools*>(
                 host.extension(to_abi(PLUGBAY_TOOLS_NAME), PLUGBAY_TOOLS_REVISION))
          ->declare(self, text);
    case Op::find:
      return host.find(self, text, &yield.text);
    case Op::describe_agent:
      return host.describe(self, text, &yield.text);
    case Op::exit:
      return host.exit(self, small, text);
    case Op::spawn:
      return host.spawn(self, text, &yield.text);
    case Op::dismiss:
      return host.dismiss(self, text);
    case Op::interrupted:
      return host.interrupted(self, id);
    case Op::log:
      host.log(self, small, text);
      break;
    case Op::now:
      yield.value.low = static_cast<std::uint64_t>(host.now(self));
      break;
    case Op::random:
      yield.value.low = host.random(self);
      break;
    default:
      throw Error(Status::invalid, "it sent a packet that is no call to the host");
  }
  return PLUGBAY_OK;
}

}  // namespace

bool answer_host_call(const plugbay_host& host, plugbay_instance self, const Packet& call,
                      Channel& channel) {
  Yield yield;
  const plugbay_status status = perform(host, self, call, yield);
  Packet result = Packet::with_id(Op::result, yield.value, status);
  result.message.payload = status == PLUGBAY_OK ? to_abi(yield.text.text) : host.last_error();
  return channel.write(result);
}

}  // namespace plugbay::isolation
