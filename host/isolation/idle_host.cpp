#include "isolation/idle_host.hpp"

#include "kernel/clock.hpp"
#include "kernel/host_api.hpp"
#include "kernel/ids.hpp"

namespace plugbay::isolation {
namespace {

template <class... Arguments>
void agree_to(plugbay_status (*&function)(Arguments...)) {
  function = [](Arguments...) -> plugbay_status { return PLUGBAY_OK; };
}

plugbay_status give_id(plugbay_id* id) {
  if (id != nullptr) *id = kernel::new_id();
  return PLUGBAY_OK;
}

plugbay_host idle_table() {
  plugbay_host host = kernel::host_api();
  [](auto&... functions) { (agree_to(functions), ...); }(
      host.reply, host.finish, host.receive, host.read_part, host.cancel, host.set_timer,
      host.cancel_timer, host.subscribe, host.unsubscribe, host.find, host.exit, host.spawn,
      host.dismiss, host.interrupted);
  host.send = [](plugbay_instance, const plugbay_outgoing*, plugbay_id* id) { return give_id(id); };
  host.wait = [](plugbay_instance, std::int32_t, std::int64_t, plugbay_id* id) {
    return give_id(id);
  };
  host.describe = [](plugbay_instance, plugbay_bytes, plugbay_output* json) -> plugbay_status {
    json->write(json, to_abi("{}"));
    return PLUGBAY_OK;
  };
  host.log = [](plugbay_instance, std::int32_t, plugbay_bytes) {};
  return host;
}

}  // namespace

const plugbay_host& idle_host() {
  static const plugbay_host table = idle_table();
  return table;
}

}  // namespace plugbay::isolation
