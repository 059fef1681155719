// Agents that other agents start.
#include <fmt/format.h>

#include "runtime/libraries.hpp"
#include "runtime/system.hpp"
#include "text/text.hpp"

namespace plugbay::runtime {
namespace {

constexpr std::size_t most_children = 10'000;

std::string name_for(const System& system, const kernel::Agent& parent, JsonObject& entry,
                     std::size_t children) {
  std::string name;
  if (const Json* given = entry.if_contains("name")) {
    const std::string own = given->is_string() ? std::string(given->get_string()) : "";
    if (own.find_first_not_of("0123456789") == std::string::npos) {
      throw Error(Status::bad_config,
                  "a child's name is text that is not a number, since those name replicas");
    }
    name = parent.name() + "." + own;
  }
  // Starting from the count finds a free number soon, and uses old ones again.
  for (std::size_t number = children + 1; name.empty(); ++number) {
    std::string numbered = fmt::format("{}{}{}", parent.name(), kernel::child_mark, number);
    if (system.kernel.registry.is_free(numbered)) name = std::move(numbered);
  }
  entry.erase("name");
  if (const std::string problem = kernel::agent_name_problem(name); !problem.empty()) {
    throw Error(Status::bad_config,
                fmt::format("{} cannot name an agent: {}", text::quoted(name), problem));
  }
  return name;
}

}  // namespace

std::string spawn_child(System& system, kernel::Agent& parent, std::string_view entry,
                        bool launch) {
  Json json = parse_json(entry);
  if (!json.is_object()) throw Error(Status::bad_config, "a child is described by a JSON object");
  const std::lock_guard lock(system.roster_mutex);
  const std::size_t children = system.kernel.registry.children(parent).size();
  const std::string name = name_for(system, parent, json.get_object(), children);
  manifest::Problems problems("");
  manifest::AgentEntry child = manifest::read_agent_json(name, json.get_object(), problems);
  child.parent = parent.name();
  if (!child.nodes.empty()) problems.add({}, "a child runs on its owner's node");
  problems.throw_if_any();

  // Asked for again, as by a start that runs after a reload.
  const std::vector<kernel::Agent*> present = system.kernel.registry.members(name);
  if (!present.empty() && present.front()->takes_mail() &&
      present.front()->spec()->parent == parent.name() &&
      system.spawned.at(present.front()->spec()->name).plugin.text == child.plugin.text) {
    return name;
  }
  if (children + child.replicas > most_children) {
    throw Error(Status::too_large,
                fmt::format("an agent may have at most {} children", most_children));
  }
  Resolver(system.roster.libraries, system.loading, Plugin::Look::in_child)
      .resolve(child, *system.roster.manifest);
  const PluginPtr& plugin = system.roster.libraries.at(child.library);
  system.roster.tried.try_emplace(child.library, plugin->fingerprint());
  Plan plan;
  plan.add(child, *system.roster.manifest, plugin, problems);
  problems.throw_if_any();

  const PlannedAgent& planned = plan.agents.front();
  std::vector<std::string> names = planned.instance_names();
  const auto is_free = [&system](const std::string& each) {
    return system.kernel.registry.is_free(each);
  };
  if (!is_free(name) || !std::ranges::all_of(names, is_free)) {
    throw Error(Status::wrong_state, "the name " + text::quoted(name) + " is in use");
  }
  for (const std::string& secret : plan.secrets) system.reporter.add_secret(secret);
  system.spawned.insert_or_assign(name, std::move(child));
  json.get_object()["name"] = name.substr(parent.name().size() + 1);
  // With a secret in it, the entry cannot be stored; the owner has to spawn it again.
  const std::string stored = to_text(json);
  const std::string record = name + (system.reporter.masked(stored) == stored ? stored : "");
  system.journal.note({kernel::Note::Kind::spawned,
                       parent.name(),
                       record,
                       {},
                       static_cast<std::int64_t>(name.size())});
  for (const std::string& each : names) {
    kernel::Agent& agent = system.kernel.registry.add(system.kernel, planned.spec, each);
    if (launch) agent.launch();
  }
  return name;
}

}  // namespace plugbay::runtime
