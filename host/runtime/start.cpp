// The beginning of a run.
#include <fmt/format.h>

#include "cluster/cluster.hpp"
#include "platform/process.hpp"
#include "runtime/resume.hpp"

namespace plugbay::runtime {
namespace {

using kernel::Agent;

constexpr std::size_t many_agents = 1000;

void queue_first_messages(System& system, std::size_t queued_before) {
  const std::vector<manifest::Send> sends = std::exchange(system.first_messages, {});
  for (std::size_t i = queued_before; i < sends.size(); ++i) {
    Id id;
    const kernel::Result sent = system.kernel.bus.send(
        {}, *system.shared_outbox, sends[i].outgoing(), id, {kernel::Occasion::listed, i + 1});
    if (sent.status == Status::full || sent.status == Status::stopped) {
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
  std::vector<Agent*> order = system.start_order(false);
  std::vector<Agent*> ended = order;
  std::erase_if(order, [&](const Agent* agent) { return system.resumption->has_ended(*agent); });
  std::erase_if(ended, [&](const Agent* agent) { return !system.resumption->has_ended(*agent); });
  stop_some(system, ended, kernel::never);

  take_step(system, order, kernel::Step::init, kernel::never);
  queue_first_messages(system, system.resumption->listed());
  take_step(system, order, kernel::Step::start, kernel::never);
  std::exchange(system.resumption, nullptr)->complete();
  system.kernel.suspends = false;
  // Planning the start of so many has left much behind.
  if (order.size() >= many_agents) platform::trim_heap();
  // Nothing is delivered until now, so a failed start has handled nothing.
  for (Agent* agent : order) agent->open();
  system.opened = true;
  if (system.cluster) system.cluster->start();
  system.doors.announce_change();
  system.kernel.changes.notify();
}

}  // namespace plugbay::runtime
