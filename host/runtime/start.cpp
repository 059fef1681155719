// The beginning of a run.
#include <fmt/format.h>

#include "runtime/system.hpp"

namespace plugbay::runtime {
namespace {

using kernel::Agent;

void queue_first_messages(System& system) {
  for (const manifest::Send& send : std::exchange(system.first_messages, {})) {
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

void take_step(System& system, const std::vector<Agent*>& agents, kernel::Step step,
               kernel::Time deadline) {
  for (Agent* agent : agents) {
    if (agent->state() == State::error) continue;  // its restart policy has taken over
    const kernel::CommandPtr command = agent->command(step);
    if (!system.wait(deadline, [&] { return command->done(); })) {
      throw Error(Status::timed_out,
                  fmt::format("\"{}\" did not return from {}", agent->name(), name_of(step)));
    }
    command->result().throw_if_failed();
  }
}

void start_agents(System& system) {
  const std::vector<Agent*> order = system.start_order(false);
  take_step(system, order, kernel::Step::init, kernel::never);
  queue_first_messages(system);
  take_step(system, order, kernel::Step::start, kernel::never);
  // Nothing is delivered until now, so a failed start has handled nothing.
  for (Agent* agent : order) agent->open();
  system.opened = true;
  system.kernel.changes.notify();
}

}  // namespace plugbay::runtime
