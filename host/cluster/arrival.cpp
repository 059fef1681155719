// A move, on the node that it leads to.
#include <fmt/format.h>

#include <plugbay/lookup.hpp>

#include "cluster/move.hpp"
#include "isolation/trial.hpp"
#include "kernel/swap.hpp"
#include "text/text.hpp"

namespace plugbay::cluster {
namespace {

using kernel::Agent;
using Phase = Move::Phase;

runtime::PlannedAgent planned_here(runtime::System& system, const std::string& name) {
  const runtime::Roster roster = system.current_roster();
  const std::string entry_name = system.agents_at(name).front()->spec()->name;
  const auto& entries = roster.manifest->agents;
  const auto entry =
      std::ranges::find(entries, entry_name, [](const auto& each) { return each.name.text; });
  if (entry == entries.end()) throw Error(Status::not_found, "that node's manifest lacks it");
  manifest::Problems problems(roster.manifest->file.string());
  runtime::Plan plan;
  plan.is_for_node = true;
  plan.add(*entry, *roster.manifest, roster.libraries.at(entry->library), problems);
  problems.throw_if_any();
  for (const std::string& secret : plan.secrets) system.reporter.add_secret(secret);
  return plan.agents.front();
}

std::optional<kernel::SavedState> state_in(const Json& cargo) {
  if (!json_at(cargo, "state").is_string()) return std::nullopt;
  return kernel::SavedState{static_cast<std::uint32_t>(integer_at(cargo, "version")),
                            text::from_base64(text_at(cargo, "state"))};
}

bool has_arrived(const Cluster& cluster, const std::string& name, const Move& move) {
  const Move known = cluster.placement.move_of(name).value_or(Move());
  return known.epoch > move.epoch || (known.epoch == move.epoch && known.phase != Phase::arriving);
}

// From here on, a crash finds it in the journal.
void record_arrival(Cluster& cluster, const Agent& agent, const kernel::Spec& spec,
                    const std::optional<kernel::SavedState>& state) {
  journal::Journal& journal = cluster.system.journal;
  journal.note({kernel::Note::Kind::started,
                agent.name(),
                spec.build.plugin,
                {0, spec.build.number()},
                kernel::traits_of(spec),
                1});
  journal.snapshot(agent.name(), state, true, {});
  journal.sync().throw_if_failed();
}

void unpack(Cluster& cluster, Agent& agent, const Json& cargo) {
  kernel::Kernel& kernel = cluster.kernel;
  for (const Json& timer : items_at(cargo, "timers")) {
    kernel.timers.set(agent, text::from_base64(text_at(timer, "name")),
                      Duration(integer_at(timer, "delay")), Duration(integer_at(timer, "period")),
                      false);
  }
  for (const std::string& topic : texts_at(cargo, "topics")) {
    kernel.recorder.note({kernel::Note::Kind::subscribed, agent.name(), topic, {}, 1});
    kernel.registry.subscribe(agent, topic);
  }
  if (flag_at(cargo, "paused")) agent.command(kernel::Step::pause);
}

}  // namespace

void check_can_take(Cluster& cluster, const std::string& name, std::string_view version,
                    const Json& cargo) {
  const runtime::PlannedAgent planned = planned_here(cluster.system, name);
  if (cluster.kernel.stopping) throw Error(Status::stopped, "that node is stopping");
  if (planned.spec->build.version != version) {
    throw Error(Status::bad_plugin, fmt::format("the node {} has version {} of its plugin, not {}",
                                                text::quoted(cluster.placement.own()),
                                                planned.spec->build.version, version));
  }
  if (planned.plugin->copy() == nullptr) return;
  isolation::try_out(
      *planned.plugin->proxy(planned.spec->process.value_or(kernel::ProcessLimits())),
      *planned.spec, state_in(cargo), isolation::Refusal::fails)
      .throw_if_failed();
}

void begin_arrival(Cluster& cluster, const std::string& name, Move move) {
  if (has_arrived(cluster, name, move)) return;
  // It must not ship what comes for it back into the same queue.
  if (!cluster.outbound.park(*cluster.system.agents_at(name).front(), kernel::never))
    throw Error(Status::unreachable, "a parcel for it is still in doubt");
  move.phase = Phase::arriving;
  cluster.placement.record(name, move);
  cluster.inbound.open(name);
}

void finish_arrival(Cluster& cluster, const std::string& name, const Move& move) {
  const std::unique_lock one_change(cluster.system.change_mutex,
                                    std::chrono::system_clock::now() + default_drain);
  if (!one_change) throw Error(Status::timed_out, "that node is busy with another change");
  if (has_arrived(cluster, name, move)) return;
  Agent& agent = *cluster.system.agents_at(name).front();
  if (!cluster.inbound.settle(name, kernel::after(default_drain)))
    throw Error(Status::unreachable, "its queue could not be emptied");
  const std::lock_guard closed(cluster.queues_mutex);
  const std::set<Id> gathered = cluster.inbound.close(name);
  const Json cargo = move.cargo;
  kernel::Replacement real{&agent, planned_here(cluster.system, name).spec};
  real.with_state = [&](std::optional<kernel::SavedState>& state) {
    state = state_in(cargo);
    record_arrival(cluster, agent, *real.spec, state);
    cluster.placement.record(name, Move{move.home, move.node, move.epoch});
  };
  real.before_release = [&] {
    agent.sort_in(
        [&gathered](const kernel::Message& message) { return gathered.contains(message.id()); });
    unpack(cluster, agent, cargo);
  };
  const kernel::Result swapped = kernel::swap_instances(cluster.kernel, {real}, default_drain);
  if (swapped.ok()) {
    cluster.outbound.park(agent, {});
  } else {
    cluster.placement.record(name, Move{move.home, move.node, move.epoch, Phase::arriving});
  }
  cluster.inbound.open(name, swapped.ok() ? std::set<Id>() : gathered);
  cluster.system.doors.announce_change();
  swapped.throw_if_failed();
}

}  // namespace plugbay::cluster
