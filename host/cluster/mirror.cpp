#include "cluster/mirror.hpp"

#include <fmt/format.h>

#include <plugbay/lookup.hpp>

#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay::cluster {
namespace {

using kernel::Agent;

std::vector<std::string> names_of(const std::vector<Agent*>& agents) {
  std::vector<std::string> names;
  names.reserve(agents.size());
  for (const Agent* agent : agents) names.push_back(agent->name());
  std::ranges::sort(names);
  return names;
}

JsonArray as_json(const std::vector<std::string>& texts) {
  return JsonArray(
      texts.begin(),
      texts.end());  // NOLINT(modernize-return-braced-init-list): braces make a list of two
}

// Nodes with other manifests would send to queues that nobody reads.
std::string layout_of(const Placement& placement) {
  std::string homes;
  for (const auto& [name, node] : placement.all())
    homes += name + ' ' + placement.home_of(name) + ' ';
  return fmt::format("{:x}", text::stable_hash(homes));
}

// News from before an agent arrived, or after it left, lacks it. That does not end its topics.
bool tells_of(const Json& news, const std::string& name, const Placement& placement) {
  const std::optional<Move> known = placement.move_of(name);
  const Json& told = json_at(json_at(news, "moves"), name);
  if (told.is_null()) return !known;
  const Move move = Move::from_json(told);
  return move.phase == Move::Phase::done && move.node == placement.node_of(name) &&
         (!known || (known->phase == Move::Phase::done && known->epoch <= move.epoch));
}

}  // namespace

JsonObject own_news(Cluster& cluster) {
  JsonObject agents;
  JsonArray waiting_traces;
  std::set<std::string> here;
  for (Agent* agent : cluster.placed(false)) {
    here.insert(agent->name());
    JsonObject facts;
    // One that stops with its node will be back.
    if (!agent->takes_mail() && !agent->is_stopped_by_host()) facts["ended"] = agent->has_ended();
    if (const auto topics = cluster.kernel.registry.joined_topics(*agent); !topics.empty())
      facts["topics"] = as_json(topics);
    if (const auto declared = cluster.kernel.declared_tools.of(*agent))
      facts["tools"] = declared->tools;
    if (const auto full = names_of(agent->full_receivers()); !full.empty())
      facts["waits_for"] = as_json(full);
    for (const kernel::MessagePtr& message : agent->unapproved())
      waiting_traces.emplace_back(Id(message->origin.trace).text());
    if (!facts.empty()) agents[agent->name()] = std::move(facts);
  }
  JsonObject moves;
  for (auto& [name, move] : cluster.placement.moves()) {
    move.cargo = {};
    // An arrival is told of only together with the agent's facts.
    const bool is_awaited = move.node == cluster.placement.own() && !here.contains(name);
    if (move.phase != Move::Phase::arriving && !is_awaited) moves[name] = move.to_json();
  }
  return {{"layout", layout_of(cluster.placement)},
          {"agents", std::move(agents)},
          {"unapproved", std::move(waiting_traces)},
          {"moves", std::move(moves)}};
}

void Mirror::reflect() {
  std::map<std::string, Peers::View> views;
  std::set<Id> unapproved;
  Waits waits;
  const std::string layout = layout_of(cluster_.placement);
  for (const std::string& node : cluster_.placement.others()) {
    const Peers::View& view = views[node] = cluster_.peers.view(node);
    if (view.is_present && lost_.erase(node) > 0)
      cluster_.system.reporter.log(kernel::Level::info, {},
                                   "the node " + text::quoted(node) + " is there");
    if (view.is_lost && !view.has_left && lost_.insert(node).second) {
      cluster_.system.reporter.log(
          kernel::Level::warning, {},
          fmt::format("nothing has been heard of the node {} for {}; its mail waits",
                      text::quoted(node), text::duration_text(cluster_.link.patience())));
    }
    if (!view.is_present) continue;
    if (view.is_fresh && text_at(view.news, "layout") != layout)
      cluster_.warn_once("the node " + text::quoted(node) +
                         " has a manifest that places other agents");
    for (const Json& trace : items_at(view.news, "unapproved"))
      unapproved.insert(Id::from_text(text_of(trace)));
  }
  for (Agent* envoy : cluster_.placed(true)) {
    const auto view = views.find(cluster_.placement.node_of(envoy->name()));
    if (view == views.end()) continue;
    reflect_agent(*envoy, view->first, view->second);
    if (view->second.is_present)
      waits[envoy->name()] =
          texts_at(json_at(json_at(view->second.news, "agents"), envoy->name()), "waits_for");
  }
  stop_clocks(unapproved);
  break_circles(waits);
}

void Mirror::reflect_agent(Agent& envoy, const std::string& node, const Peers::View& view) {
  kernel::Kernel& kernel = cluster_.kernel;
  const Json& facts = json_at(json_at(view.news, "agents"), envoy.name());
  envoy.mirror(view.is_fresh && flag_at(facts, "ended"), view.is_lost);
  if (view.is_lost) {
    kernel.requests.cancel_to(
        envoy, {Status::unreachable,
                fmt::format("the node {} of {} cannot be reached, so the outcome is unknown",
                            text::quoted(node), text::quoted(envoy.name()))});
  }
  Json& before = reflected_[&envoy];
  if (before == facts || !tells_of(view.news, envoy.name(), cluster_.placement)) return;
  const std::vector<std::string> topics = texts_at(facts, "topics");
  for (const std::string& topic : kernel.registry.joined_topics(envoy)) {
    if (std::ranges::find(topics, topic) == topics.end()) kernel.registry.unsubscribe(envoy, topic);
  }
  for (const std::string& topic : topics) kernel.registry.subscribe(envoy, topic);
  if (const Json& tools = json_at(facts, "tools");
      tools.is_array() && tools != json_at(before, "tools")) {
    kernel.declared_tools.declare(envoy, to_text(tools));
    kernel.on_tools_declared();
  }
  before = facts;
}

void Mirror::stop_clocks(const std::set<Id>& traces) {
  for (const Id trace : traces) {
    if (stopped_clocks_.erase(trace) == 0) cluster_.kernel.traces.begin_wait(trace);
  }
  for (const Id trace : std::exchange(stopped_clocks_, traces))
    cluster_.kernel.traces.end_wait(trace);
}

// As on one host, agents that wait in a circle for room are given mail anyway.
void Mirror::break_circles(const Waits& remote) {
  Waits waits = remote;
  const std::vector<Agent*> own = cluster_.placed(false);
  for (const Agent* agent : own) waits[agent->name()] = names_of(agent->full_receivers());
  for (Agent* agent : own) {
    std::set<std::string> reached;
    for (std::vector<std::string> next = waits[agent->name()]; !next.empty();) {
      const std::string name = std::move(next.back());
      next.pop_back();
      if (reached.insert(name).second) std::ranges::copy(waits[name], std::back_inserter(next));
    }
    if (reached.contains(agent->name())) {
      unjammed_.insert(agent);
      agent->set_unjammed(true);
    } else if (unjammed_.erase(agent) > 0) {
      agent->set_unjammed(false);
    }
  }
}

}  // namespace plugbay::cluster
