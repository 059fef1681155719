// The beginning of a run.
#include <fmt/format.h>

#include "runtime/system.hpp"

namespace plugbay::runtime {
namespace {

using kernel::Agent;

void load_plugins(System& system, const std::vector<Agent*>& agents) {
  try {
    for (const Agent* agent : agents) system.planned(*agent).plugin->load();
  } catch (const Error& error) {
    throw Error(error.status(), system.reporter.reason(error.what()));
  }
}

void take_step(System& system, const std::vector<Agent*>& agents, kernel::Step step) {
  for (Agent* agent : agents) {
    const kernel::CommandPtr command = agent->command(step);
    if (!system.wait(kernel::never, [&] { return command->done(); })) {
      throw Error(Status::timed_out,
                  fmt::format("\"{}\" did not return from {}", agent->name(), name_of(step)));
    }
    command->result().throw_if_failed();
  }
}

void queue_first_messages(System& system) {
  for (const manifest::Send& send : std::exchange(system.plan.sends, {})) {
    Id id;
    const kernel::Result sent =
        system.kernel.bus.send({}, system.shared_outbox, send.outgoing(), id);
    if (sent.status == Status::full) {
      system.add_problem("a message in the send list was refused: " + sent.reason);
    } else {
      sent.throw_if_failed();
    }
  }
}

}  // namespace

void start_agents(System& system) {
  const std::vector<Agent*> order = system.start_order(false);
  load_plugins(system, order);
  take_step(system, order, kernel::Step::init);
  queue_first_messages(system);
  take_step(system, order, kernel::Step::start);
  // Nothing is delivered until now, so a failed start has handled nothing.
  for (Agent* agent : order) agent->open();
  system.opened = true;
  system.kernel.changes.notify();
}

}  // namespace plugbay::runtime
