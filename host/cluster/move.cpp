#include "cluster/move.hpp"

#include <fmt/format.h>

#include <plugbay/lookup.hpp>

#include "cluster/envoy.hpp"
#include "kernel/swap.hpp"
#include "text/text.hpp"

namespace plugbay::cluster {
namespace {

using namespace std::chrono_literals;
using kernel::Agent;
using Phase = Move::Phase;

constexpr auto step_time = 20s;
// For which the others hold back their mail, unless they hear that it has left.
constexpr std::chrono::milliseconds lease = 60s;

void park_others(Cluster& cluster, const std::string& name, std::chrono::milliseconds time) {
  for (const std::string& node : cluster.placement.others()) {
    // One that has stopped cleanly has no parcel in doubt.
    const Json news = cluster.peers.view(node).news;
    if (news.is_null() || flag_at(news, "left")) continue;
    try {
      cluster.peers.call(node, "park", {{"name", name}, {"ms", time.count()}}, step_time);
    } catch (const Error&) {
      if (time > 0ms) throw;
    }
  }
}

JsonObject cargo_of(Cluster& cluster, const Agent& agent,
                    const std::optional<kernel::SavedState>& state) {
  JsonArray timers;
  for (const kernel::Timers::Setting& timer : cluster.kernel.timers.list(agent))
    timers.emplace_back(JsonObject{{"name", text::base64(timer.name)},
                                   {"delay", timer.delay.count()},
                                   {"period", timer.period.count()}});
  const std::vector<std::string> topics = cluster.kernel.registry.joined_topics(agent);
  JsonObject cargo{{"timers", std::move(timers)},
                   {"topics", JsonArray(topics.begin(), topics.end())},
                   {"paused", agent.state() == kernel::State::paused}};
  if (state) cargo.insert({{"state", text::base64(state->bytes)}, {"version", state->version}});
  return cargo;
}

// Once it has left there is no way back, so the other node first tries its state as it is now.
void try_out_on(Cluster& cluster, Agent& agent, const std::string& node) {
  const auto state = std::make_shared<std::optional<kernel::SavedState>>();
  if (agent.spec()->build.saves) {
    const kernel::CommandPtr sample = agent.sample_state(state);
    if (!cluster.system.wait(kernel::after(default_drain), [&] { return sample->done(); })) {
      sample->withdraw();
      throw Error(Status::timed_out, "it is too busy to give its state");
    }
  }
  cluster.peers.call(node, "can-take",
                     {{"name", agent.name()},
                      {"version", agent.spec()->build.version},
                      {"cargo", cargo_of(cluster, agent, *state)}},
                     step_time);
}

void become_envoy(Cluster& cluster, Agent& agent, const std::string& node) {
  const std::string& name = agent.name();
  const std::optional<Move> before = cluster.placement.move_of(name);
  Move move{cluster.placement.home_of(name), node, before.value_or(Move()).epoch + 1,
            Phase::leaving};
  const std::lock_guard closed(cluster.queues_mutex);
  if (!cluster.inbound.settle(name, kernel::after(step_time)))
    throw Error(Status::unreachable, "its queue could not be emptied");
  cluster.inbound.close(name);
  kernel::Replacement envoy{&agent, envoy_for(*agent.spec()), false};
  envoy.with_state = [&](std::optional<kernel::SavedState>& state) {
    if (!cluster.kernel.registry.children(agent).empty())
      throw Error(Status::unsupported, "it has children");
    cluster.system.journal.sync().throw_if_failed();
    move.cargo = cargo_of(cluster, agent, state);
    cluster.placement.record(name, move);
  };
  const kernel::Result swapped = kernel::swap_instances(cluster.kernel, {envoy}, default_drain);
  if (!swapped.ok()) cluster.placement.record(name, before);
  swapped.throw_if_failed();

  for (const kernel::Timers::Setting& timer : cluster.kernel.timers.list(agent))
    cluster.kernel.timers.cancel(agent, timer.name);
  // They are asked for again where it runs.
  for (const kernel::MessagePtr& message : agent.unapproved()) agent.decide(message->id(), {});
  agent.command(kernel::Step::resume);
}

void hand_over(Cluster& cluster, const std::string& name) {
  Move move = cluster.placement.moves().at(name);
  Agent& envoy = *cluster.system.agents_at(name).front();
  cluster.peers.call(move.node, "gather",
                     {{"name", name}, {"move", cluster.placement.move_of(name)->to_json()}},
                     step_time);
  cluster.outbound.nudge(envoy);
  if (!cluster.outbound.flush({&envoy}, kernel::after(step_time)))
    throw Error(Status::unreachable, "its mail has not all been stored");
  cluster.peers.call(move.node, "adopt", {{"name", name}, {"move", move.to_json()}}, 2 * step_time);
  move.phase = Phase::done;
  move.cargo = {};
  cluster.placement.record(name, move);
  for (const std::string& node : cluster.placement.others()) {
    try {
      if (cluster.peers.view(node).is_present)
        cluster.peers.call(node, "moved", {{"name", name}, {"move", move.to_json()}}, 2s);
    } catch (const Error&) {
      continue;  // it will read the news
    }
  }
  cluster.system.reporter.log(
      kernel::Level::info, {},
      fmt::format("{} has moved to {}", text::quoted(name), text::quoted(move.node)));
}

}  // namespace

void move_instance(Cluster& cluster, const std::string& name, const std::string& node) {
  const std::vector<Agent*> members = cluster.system.agents_at(name);
  Agent& agent = *members.front();
  if (agent.name() != name)
    throw Error(Status::invalid, "name one instance, such as " + text::quoted(agent.name()));
  const std::vector<std::string>& others = cluster.placement.others();
  if (node != cluster.placement.own() && std::ranges::find(others, node) == others.end())
    throw Error(Status::not_found,
                "the manifest has no node " + text::quoted(node) + text::suggestion(node, others));
  const std::string from = cluster.placement.node_of(name);
  if (from.empty())
    throw Error(Status::invalid, text::quoted(name) + " has no `node`, so it cannot move");
  if (cluster.placement.move_of(name).value_or(Move()).phase != Phase::done)
    throw Error(Status::wrong_state,
                text::quoted(name) + " is still on its way to " + text::quoted(from));
  if (from == node) return;
  if (agent.is_envoy()) {
    cluster.peers.call(from, "move", {{"name", name}, {"node", node}}, 6 * step_time);
    return;
  }

  const std::lock_guard one_change(cluster.system.change_mutex);
  if (agent.is_envoy())
    throw Error(Status::wrong_state, text::quoted(name) + " has just been moved");
  if (!agent.takes_mail()) agent.why_closed().throw_if_failed();
  try {
    try_out_on(cluster, agent, node);
    cluster.peers.read_news();
    park_others(cluster, name, lease);
    become_envoy(cluster, agent, node);
  } catch (const Error& error) {
    park_others(cluster, name, 0ms);
    throw Error(error.status(),
                fmt::format("{} stays where it is: {}", text::quoted(name), error.what()));
  }
  cluster.nudge();
  try {
    hand_over(cluster, name);
  } catch (const Error& error) {
    throw Error(error.status(), fmt::format("{} has left, and is kept until it can arrive: {}",
                                            text::quoted(name), error.what()));
  }
}

void finish_moves(Cluster& cluster) {
  const std::unique_lock one_change(cluster.system.change_mutex, std::try_to_lock);
  if (!one_change) return;
  for (const auto& [name, move] : cluster.placement.moves()) {
    try {
      if (move.phase == Phase::leaving) hand_over(cluster, name);
    } catch (const Error& error) {
      cluster.warn_once(fmt::format("{} cannot arrive yet: {}", text::quoted(name), error.what()));
      cluster.rest(1s);
    }
  }
}

void follow_move(Cluster& cluster, const std::string& name, Move move) {
  Placement& placement = cluster.placement;
  const Move known = placement.move_of(name).value_or(Move());
  Agent* const agent = cluster.kernel.registry.find(name);
  const bool is_news =
      move.epoch > known.epoch ||
      (move.epoch == known.epoch && known.phase == Phase::watching && move.phase == Phase::done);
  if (agent == nullptr || !is_news || move.home != placement.home_of(name)) return;
  if (move.node == placement.own() && move.phase != Phase::done) return;  // it will be told
  if ((move.node == placement.own()) == agent->is_envoy()) {
    throw Error(Status::wrong_state,
                fmt::format("{} was moved to {}, which this node's state folder does not show; put "
                            "that node into the manifest, or start over in another namespace",
                            text::quoted(name), text::quoted(move.node)));
  }
  if (move.phase != Phase::done) move.phase = Phase::watching;
  placement.record(name, move);
  if (move.phase == Phase::done) cluster.outbound.park(*agent, {});
}

void follow_moves(Cluster& cluster) {
  for (const std::string& node : cluster.placement.others()) {
    const Json moves = json_at(cluster.peers.view(node).news, "moves");
    if (!moves.is_object()) continue;
    for (const auto& [name, move] : moves.get_object())
      follow_move(cluster, name, Move::from_json(move));
  }
}

}  // namespace plugbay::cluster
