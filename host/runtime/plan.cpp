#include "runtime/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "loader/finder.hpp"
#include "runtime/config.hpp"
#include "runtime/tool_screen.hpp"
#include "runtime/wiring.hpp"

namespace plugbay::runtime {
namespace {

namespace fs = std::filesystem;
using manifest::AgentEntry;
using manifest::Manifest;
using manifest::Word;

// Opens each library once, however many agents use it.
class Plugins {
 public:
  Plugins(const Manifest& manifest, const fs::path& copies, manifest::Problems& problems)
      : manifest_(manifest), copies_(copies), problems_(problems) {}

  // Null after a problem.
  std::shared_ptr<loader::Plugin> of(const AgentEntry& agent) {
    if (!agent.built_in && agent.plugin.text.empty()) return nullptr;
    try {
      if (agent.built_in) return std::make_shared<loader::Plugin>(agent.built_in);
      auto& named = by_name_[agent.plugin.text];
      if (!named)
        named = open(loader::find_plugin(agent.plugin.text, manifest_.file.parent_path(),
                                         manifest_.plugin_dirs));
      return named;
    } catch (const std::runtime_error& error) {
      problems_.add(agent.plugin.where,
                    agent.built_in ? agent.name.text + " " + error.what() : error.what());
      return nullptr;
    }
  }

  bool is_open(const fs::path& file) const { return by_file_.contains(fs::weakly_canonical(file)); }

 private:
  std::shared_ptr<loader::Plugin> open(const fs::path& file) {
    auto& plugin = by_file_[fs::weakly_canonical(file)];
    if (!plugin) plugin = loader::Plugin::open(file, copies_);
    return plugin;
  }

  const Manifest& manifest_;
  const fs::path& copies_;
  manifest::Problems& problems_;
  std::map<std::string, std::shared_ptr<loader::Plugin>> by_name_;
  std::map<fs::path, std::shared_ptr<loader::Plugin>> by_file_;
};

// Adds an agent for each library in the plugin folders that the manifest does not already run.
void autoload(Manifest& manifest, Plugins& plugins,
              std::vector<std::shared_ptr<loader::Plugin>>& opened) {
  std::set<std::string> names;
  for (const AgentEntry& agent : manifest.agents) names.insert(agent.name.text);
  for (const fs::path& folder : manifest.plugin_dirs) {
    for (const fs::path& file : loader::libraries_in(folder)) {
      if (plugins.is_open(file) || !names.insert(loader::plugin_name_of(file)).second) continue;
      AgentEntry& agent = manifest.agents.emplace_back();
      agent.name = loader::plugin_name_of(file);
      agent.plugin = fs::absolute(file).string();
      const auto& plugin = opened.emplace_back(plugins.of(agent));
      if (plugin && !plugin->metadata().tools.empty()) agent.kind = kernel::Kind::tool;
    }
  }
}

std::vector<std::string> texts(const std::vector<Word>& words, std::vector<std::string> all = {}) {
  std::set<std::string> seen(all.begin(), all.end());
  for (const Word& word : words) {
    if (seen.insert(word.text).second) all.push_back(word.text);
  }
  return all;
}

kernel::Spec make_spec(const Manifest& manifest, const AgentEntry& agent,
                       const std::shared_ptr<loader::Plugin>& plugin) {
  const loader::Metadata& metadata = plugin->metadata();
  kernel::Spec spec;
  spec.name = agent.name.text;
  spec.kind = agent.kind;
  spec.plugin = {plugin, &plugin->descriptor()};
  spec.role = agent.role.text.empty() ? metadata.role : agent.role.text;
  spec.tags = texts(agent.tags, metadata.tags);
  Json capabilities = metadata.json.at("capabilities");
  capabilities.at("tags") = JsonArray(spec.tags.begin(), spec.tags.end());
  spec.capabilities = to_text(capabilities);
  spec.subscribe = texts(agent.subscribe);
  for (const auto& [port, addresses] : agent.outputs) spec.outputs[port] = texts(addresses);
  spec.input_ports = metadata.input_ports;
  spec.output_ports = metadata.output_ports;
  spec.mailbox = agent.mailbox;
  spec.max_concurrent_tasks = agent.max_concurrent_tasks.value_or(manifest.max_concurrent_tasks);
  spec.timeout = agent.timeout.value_or(manifest.timeout);
  if (!metadata.tools.empty()) {
    spec.screen = [&metadata](const plugbay_message& call) { return screen_call(metadata, call); };
  }
  return spec;
}

}  // namespace

Plan make_plan(Manifest manifest, const fs::path& copies, manifest::Problems& problems) {
  Plugins plugins(manifest, copies, problems);
  std::vector<std::shared_ptr<loader::Plugin>> opened;
  opened.reserve(manifest.agents.size());
  for (const AgentEntry& agent : manifest.agents) opened.push_back(plugins.of(agent));
  if (manifest.autoload) autoload(manifest, plugins, opened);
  check_wiring(manifest, opened, problems);

  Plan plan;
  for (std::size_t i = 0; i < opened.size(); ++i) {
    if (!opened[i]) continue;
    const AgentEntry& agent = manifest.agents[i];
    kernel::Spec spec = make_spec(manifest, agent, opened[i]);
    Config config = resolve_config(agent, opened[i]->metadata().config, problems);
    spec.config = std::move(config.json);
    std::ranges::move(config.secrets, std::back_inserter(plan.secrets));
    plan.agents.push_back({std::make_shared<kernel::Spec>(std::move(spec)), opened[i],
                           agent.replicas, texts(agent.uses), std::move(config.masked)});
  }
  problems.throw_if_any();
  plan.sends = std::move(manifest.sends);
  return plan;
}

}  // namespace plugbay::runtime
