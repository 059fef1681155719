#include "runtime/difference.hpp"

#include <fmt/format.h>

#include <unordered_set>

namespace plugbay::runtime {
namespace {

using kernel::Spec;

// Names the keys, never their values, which may be secrets.
std::vector<std::string> needs_new_instance(const Spec& from, const Spec& to) {
  std::vector<std::string> keys;
  if (from.build.identity != to.build.identity)
    keys.push_back(build_text(from.build) + " -> " + build_text(to.build));
  if (from.config != to.config && parse_json(from.config) != parse_json(to.config))
    keys.emplace_back("config");
  if (from.process != to.process) keys.emplace_back("isolation");
  if (from.persists != to.persists) keys.emplace_back("persist");
  return keys;
}

std::vector<std::string> needs_rewiring(const Spec& from, const Spec& to) {
  std::vector<std::string> keys;
  const auto compare = [&](const char* key, auto member) {
    if (from.*member != to.*member) keys.emplace_back(key);
  };
  compare("section", &Spec::kind);
  compare("role", &Spec::role);
  compare("tags", &Spec::tags);
  compare("subscribe", &Spec::subscribe);
  compare("outputs", &Spec::outputs);
  compare("uses", &Spec::uses);
  compare("mailbox", &Spec::mailbox);
  compare("max_concurrent_tasks", &Spec::max_concurrent_tasks);
  compare("timeout", &Spec::timeout);
  compare("restart", &Spec::restart);
  compare("approval", &Spec::approval);
  if (!to.is_envoy && from.build.identity == to.build.identity && from.tags == to.tags &&
      from.masked_config == to.masked_config)
    compare("description", &Spec::offer);
  return keys;
}

void compare_running(Difference::Target target, Difference& difference) {
  const kernel::SpecPtr from = target.agent->spec();
  const Spec& to = *target.planned->spec;
  std::vector<std::string> keys = needs_new_instance(*from, to);
  const bool is_replaced = !keys.empty();
  std::ranges::move(needs_rewiring(*from, to), std::back_inserter(keys));
  if (keys.empty()) return;
  difference.lines.push_back(fmt::format("~ {}: {}", target.name, fmt::join(keys, ", ")));
  (is_replaced ? difference.replaced : difference.rewired).push_back(std::move(target));
}

}  // namespace

std::string build_text(const kernel::Build& build) {
  return fmt::format("{} {}{}", build.plugin, build.version,
                     build.id.empty() ? "" : " (" + build.id + ")");
}

Difference compare(const kernel::Registry& registry, const Plan& plan) {
  Difference difference;
  std::unordered_set<const kernel::Agent*> kept;
  for (const PlannedAgent& planned : plan.agents) {
    for (std::string& name : planned.instance_names()) {
      kernel::Agent* const agent = registry.find(name);
      if (agent != nullptr && agent->spec()->parent == planned.spec->parent) {
        kept.insert(agent);
        compare_running({&planned, std::move(name), agent}, difference);
      } else if (planned.spec->parent.empty()) {
        difference.lines.push_back(fmt::format(
            "+ {}: {}", name,
            planned.spec->is_envoy ? "on another node" : build_text(planned.spec->build)));
        difference.added.push_back({&planned, std::move(name)});
      }
    }
  }
  for (kernel::Agent* agent : registry.all()) {
    if (kept.contains(agent) || !agent->spec()->parent.empty() ||
        registry.find(agent->name()) == nullptr)
      continue;
    difference.lines.push_back("- " + agent->name());
    difference.removed.push_back(agent);
  }
  return difference;
}

}  // namespace plugbay::runtime
