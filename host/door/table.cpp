// The doors as plugins call them.
#include <array>
#include <plugbay/detail/output.hpp>

#include "door/door.hpp"
#include "kernel/handles.hpp"
#include "kernel/host_api.hpp"
#include "kernel/plugin_structs.hpp"
#include "platform/private_output.hpp"
#include "runtime/system.hpp"

namespace plugbay::door {
namespace {

Door& behind(plugbay_door* door) {
  return *static_cast<Door*>(door);
}

plugbay_status attempt(plugbay_output* out, const auto& body) {
  return detail::guard(out, [&body] {
    body();
    return PLUGBAY_OK;
  });
}

plugbay_status open_door(plugbay_instance self, plugbay_listener* listener, plugbay_door** door,
                         plugbay_output* out) {
  return attempt(out, [&] {
    const kernel::Handles::Use use(self);
    if (use.get() == nullptr) throw Error(Status::closed, "it is not part of a running host");
    const kernel::Agent& agent = use.get()->agent();
    Doors& doors = *agent.kernel().doors;
    auto opened = std::make_shared<Door>(doors, agent.name(), *listener);
    *door = opened.get();
    doors.add(std::move(opened));
  });
}

void require_streams() {
  if (!platform::has_private_output())
    throw Error(Status::unsupported, "this command does not lend its standard streams to a plugin");
}

plugbay_status read_input(plugbay_door* door, plugbay_output* out) {
  return attempt(out, [&] {
    require_streams();
    std::array<char, 64U << 10U> buffer;
    const std::size_t size = behind(door).input().read(buffer);
    out->write(out, {buffer.data(), size});
  });
}

plugbay_status write_output(plugbay_door*, plugbay_bytes bytes, plugbay_output* out) {
  return attempt(out, [&] {
    require_streams();
    if (!platform::write_private_output(view(bytes)))
      throw Error(Status::closed, "nobody reads standard output");
  });
}

plugbay_doors make_table() {
  plugbay_doors table{};
  table.size = sizeof table;
  table.open = open_door;
  table.close = [](plugbay_door* door) { behind(door).close(); };
  table.send = [](plugbay_door* door, const plugbay_outgoing* message, plugbay_id* id,
                  plugbay_output* out) {
    return attempt(out, [&] { *id = behind(door).send(kernel::widened(message)); });
  };
  table.read_part = [](plugbay_door* door, plugbay_id request) {
    behind(door).system().kernel.requests.read_part(nullptr, request);
  };
  table.cancel = [](plugbay_door* door, plugbay_id request) {
    behind(door).system().kernel.requests.cancel(nullptr, request,
                                                 {Status::cancelled, "the caller has left"});
  };
  table.perform = [](plugbay_door* door, plugbay_bytes operation, plugbay_bytes arguments,
                     plugbay_id* id, plugbay_output* out) {
    return attempt(
        out, [&] { *id = behind(door).perform(std::string(view(operation)), view(arguments)); });
  };
  table.exposed = [](plugbay_door* door, plugbay_output* out) {
    return attempt(out, [&] { out->write(out, to_abi(behind(door).exposed())); });
  };
  table.read_journal = [](plugbay_door* door, plugbay_listener* reader, std::uint64_t most,
                          plugbay_output* out) {
    return attempt(out, [&] { behind(door).read_journal(*reader, most); });
  };
  table.read_input = read_input;
  table.end_input = [](plugbay_door* door) { behind(door).input().cancel(); };
  table.write_output = write_output;
  return table;
}

}  // namespace
}  // namespace plugbay::door

const plugbay_doors& plugbay::kernel::door_table() {
  static const plugbay_doors table = door::make_table();
  return table;
}
