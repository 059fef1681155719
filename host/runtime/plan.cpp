#include "runtime/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "runtime/config.hpp"
#include "runtime/tool_screen.hpp"
#include "runtime/wiring.hpp"
#include "text/text.hpp"

namespace plugbay::runtime {
namespace {

using manifest::AgentEntry;
using manifest::Manifest;
using manifest::Word;

std::vector<std::string> texts(const std::vector<Word>& words, std::vector<std::string> all = {}) {
  std::set<std::string> seen(all.begin(), all.end());
  for (const Word& word : words) {
    if (seen.insert(word.text).second) all.push_back(word.text);
  }
  return all;
}

std::optional<kernel::ProcessLimits> process_for(const AgentEntry& agent, const Plugin& plugin) {
  const bool wants_one = plugin.copy() != nullptr && plugin.copy()->wants_process();
  if (agent.process || agent.refuses_process || !wants_one) return agent.process;
  return agent.limits.value_or(kernel::ProcessLimits());
}

void check_isolation(const AgentEntry& agent, const Plugin& plugin, const kernel::Spec& spec,
                     manifest::Problems& problems) {
  if (spec.process || plugin.copy() == nullptr) return;
  const std::string name = text::quoted(spec.name);
  if (agent.limits)
    problems.add(agent.name.where, name + ": limits apply only with `isolation: process`");
  if (!plugin.copy()->interpreter().empty()) {
    problems.add(agent.name.where,
                 name + " can run only in its interpreter's process; leave out `isolation: none`");
  }
}

kernel::Spec make_spec(const Manifest& defaults, const AgentEntry& agent, const PluginPtr& plugin) {
  const loader::Metadata& metadata = plugin->metadata();
  kernel::Spec spec;
  spec.name = agent.name.text;
  spec.parent = agent.parent;
  spec.kind = agent.kind;
  spec.process = process_for(agent, *plugin);
  spec.build = plugin->build(spec.process);
  spec.role = agent.role.text.empty() ? metadata.role : agent.role.text;
  spec.tags = texts(agent.tags, metadata.tags);
  Json capabilities = metadata.json.at("capabilities");
  capabilities.at("tags") = JsonArray(spec.tags.begin(), spec.tags.end());
  spec.capabilities = to_text(capabilities);
  spec.subscribe = texts(agent.subscribe);
  for (const auto& [port, addresses] : agent.outputs) spec.outputs[port] = texts(addresses);
  spec.uses = texts(agent.uses);
  spec.input_ports = metadata.input_ports;
  spec.output_ports = metadata.output_ports;
  spec.mailbox = agent.mailbox;
  spec.max_concurrent_tasks = agent.max_concurrent_tasks.value_or(defaults.max_concurrent_tasks);
  spec.timeout = agent.timeout.value_or(defaults.timeout);
  spec.restart = agent.restart;
  spec.persists = agent.persist;
  if (!metadata.tools.empty()) {
    spec.screen = [plugin](const plugbay_message& call) {
      return screen_call(plugin->metadata(), call);
    };
  }
  return spec;
}

}  // namespace

std::vector<std::string> PlannedAgent::instance_names() const {
  if (replicas == 1) return {spec->name};
  std::vector<std::string> names;
  for (std::size_t i = 1; i <= replicas; ++i) names.push_back(fmt::format("{}.{}", spec->name, i));
  return names;
}

void Plan::add(const AgentEntry& agent, const Manifest& defaults, const PluginPtr& plugin,
               manifest::Problems& problems) {
  kernel::Spec spec = make_spec(defaults, agent, plugin);
  check_isolation(agent, *plugin, spec, problems);
  if (agent.persist && (!spec.build.saves || !defaults.journal.on_disk)) {
    problems.add(agent.name.where, fmt::format("\"{}\" cannot persist: {}", spec.name,
                                               spec.build.saves ? "the journal is in memory"
                                                                : "its plugin has no save"));
  }
  Config config = resolve_config(agent, plugin->metadata().config, problems);
  spec.config = std::move(config.json);
  spec.masked_config = std::move(config.masked);
  std::ranges::move(config.secrets, std::back_inserter(secrets));
  agents.push_back({std::make_shared<kernel::Spec>(std::move(spec)), plugin, agent.replicas});
}

Plan make_plan(const Manifest& manifest, const Libraries& libraries, manifest::Problems& problems) {
  Plan plan;
  std::vector<const loader::Metadata*> metadata;
  for (const AgentEntry& agent : manifest.agents) {
    const auto library = libraries.find(agent.library);
    metadata.push_back(library == libraries.end() ? nullptr : &library->second->metadata());
    if (library != libraries.end()) plan.add(agent, manifest, library->second, problems);
  }
  check_wiring(manifest, metadata, problems);
  problems.throw_if_any();
  return plan;
}

}  // namespace plugbay::runtime
