#include "runtime/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cluster/envoy.hpp"
#include "cluster/placement.hpp"
#include "kernel/address.hpp"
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

std::string offer_of(const AgentEntry& agent, const loader::Metadata& metadata,
                     const std::vector<std::string>& tags) {
  JsonObject offer;
  for (const char* key : {"description", "capabilities", "protocols", "tools", "declares_tools"}) {
    if (const Json* declared = metadata.json.if_contains(key)) offer[key] = *declared;
  }
  offer["capabilities"].at("tags") = JsonArray(tags.begin(), tags.end());
  if (!agent.description.text.empty()) {
    offer["description"] = agent.description.text;
    if (metadata.tools.size() == 1)
      offer["tools"].at(0).as_object()["description"] = agent.description.text;
  }
  return to_text(offer);
}

kernel::ApprovalRule approval_rule(const AgentEntry& agent, const loader::Metadata& metadata) {
  kernel::ApprovalRule rule{agent.approval.value_or(metadata.needs_approval), {}};
  rule.follows_declared_tools = metadata.declares_tools && !agent.approval && !rule.for_all;
  for (const loader::Tool& tool : metadata.tools) {
    if (agent.approval || !tool.needs_approval) continue;
    rule.ports.push_back(tool.name);
    if (metadata.tools.size() == 1) rule.ports.emplace_back();  // which needs no port
  }
  return rule;
}

kernel::Spec make_spec(const Manifest& defaults, const AgentEntry& agent, const PluginPtr& plugin) {
  const loader::Metadata& metadata = plugin->metadata();
  kernel::Spec spec;
  spec.name = agent.name.text;
  spec.parent = agent.parent;
  spec.kind = agent.kind;
  spec.process = process_for(agent, *plugin);
  spec.build = plugin->build(spec.process);
  spec.build.declares_tools = metadata.declares_tools;
  spec.role = agent.role.text.empty() ? metadata.role : agent.role.text;
  spec.tags = texts(agent.tags, metadata.tags);
  const loader::Metadata& outward =
      agent.metadata_stood_in_for ? *agent.metadata_stood_in_for : metadata;
  spec.offer = offer_of(agent, outward, spec.tags);
  spec.approval = approval_rule(agent, outward);
  if (!metadata.declares_tools) spec.approval.follows_declared_tools = false;  // a stand-in
  spec.subscribe = texts(agent.subscribe);
  for (const auto& [port, addresses] : agent.outputs) spec.outputs[port] = texts(addresses);
  spec.uses = texts(agent.uses);
  spec.input_ports = metadata.input_ports;
  spec.output_ports = metadata.output_ports;
  spec.mailbox = agent.mailbox;
  spec.max_concurrent_tasks = agent.max_concurrent_tasks.value_or(
      std::max(metadata.max_concurrent_tasks, defaults.max_concurrent_tasks));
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
  if (!only.empty()) return only;
  if (replicas == 1) return {spec->name};
  std::vector<std::string> names;
  for (std::size_t i = 1; i <= replicas; ++i) names.push_back(fmt::format("{}.{}", spec->name, i));
  return names;
}

void Plan::add(const AgentEntry& agent, const Manifest& defaults, const PluginPtr& plugin,
               manifest::Problems& problems, const cluster::Placement* placement) {
  kernel::Spec spec = make_spec(defaults, agent, plugin);
  check_isolation(agent, *plugin, spec, problems);
  if (agent.persist && (!spec.build.saves || !defaults.journal.on_disk)) {
    problems.add(agent.name.where, fmt::format("\"{}\" cannot persist: {}", spec.name,
                                               spec.build.saves ? "the journal is in memory"
                                                                : "its plugin has no save"));
  }
  if (agent.replicas > 1 && plugin->metadata().is_single)
    problems.add(
        agent.name.where,
        fmt::format("\"{}\" cannot have replicas: each would do the same work", spec.name));
  std::vector<std::string> own;
  spec.is_placed = !agent.nodes.empty() && (placement != nullptr || is_for_node);
  if (placement != nullptr && spec.is_placed) {
    PlannedAgent envoys{cluster::envoy_for(spec), cluster::envoy_plugin(), agent.replicas};
    std::size_t index = 0;
    for (std::string& name : envoys.instance_names())
      (placement->is_elsewhere(agent, index++) ? envoys.only : own).push_back(std::move(name));
    if (!envoys.only.empty()) agents.push_back(std::move(envoys));
    if (own.empty()) return;  // so the secrets and files of its config need not be here
  }
  Config config = resolve_config(agent, *plugin, defaults.file.parent_path(), problems);
  for (const Word& address : config.addresses) {
    const std::string name(kernel::Address(address.text).target);
    if (name.find(':') == std::string::npos &&
        std::ranges::find(spec.uses, name) == spec.uses.end())
      spec.uses.push_back(name);
  }
  spec.config = std::move(config.json);
  spec.masked_config = std::move(config.masked);
  spec.offer.insert(
      1, fmt::format(R"("config_digest":"{:x}",)", text::stable_hash(spec.masked_config)));
  std::ranges::move(config.secrets, std::back_inserter(secrets));
  agents.push_back({std::make_shared<kernel::Spec>(std::move(spec)), plugin, agent.replicas,
                    std::move(config.addresses), std::move(own)});
}

Plan make_plan(const Manifest& manifest, const Libraries& libraries, manifest::Problems& problems,
               const cluster::Placement* placement) {
  Plan plan;
  std::vector<Known> known;
  for (const AgentEntry& agent : manifest.agents) {
    Known& facts = known.emplace_back();
    const auto library = libraries.find(agent.library);
    if (library == libraries.end()) continue;
    plan.add(agent, manifest, library->second, problems, placement);
    facts = {&library->second->metadata(), plan.agents.back().addresses};
  }
  check_wiring(manifest, known, problems);
  problems.throw_if_any();
  return plan;
}

}  // namespace plugbay::runtime
