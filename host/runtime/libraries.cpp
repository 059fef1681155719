#include "runtime/libraries.hpp"

#include "isolation/trial.hpp"
#include "kernel/address.hpp"
#include "loader/finder.hpp"
#include "text/text.hpp"

namespace plugbay::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds time_for_trial{10};

// Links are not followed: swapping one is a way to deliver a new build.
fs::path key_of(const fs::path& file) {
  return fs::absolute(file).lexically_normal();
}

[[noreturn]] void refuse(const Plugin& plugin, const std::string& why) {
  throw Error(Status::bad_plugin, text::printable(plugin.file().string()) + ": " + why);
}

manifest::AgentEntry entry_for(const fs::path& library, const Plugin& plugin) {
  manifest::AgentEntry agent;
  // "librarian.so" is not the library of a "rarian".
  const std::string stem = library.stem().string();
  agent.name = stem == plugin.description().name ? stem : loader::plugin_name_of(library);
  agent.library = library;
  agent.autoloaded = true;
  // One that fails to start must not keep the others from running.
  agent.restart.covers_start = true;
  if (!plugin.metadata().tools.empty()) agent.kind = kernel::Kind::tool;
  return agent;
}

void vet(const Plugin& plugin, const std::string& name, bool tries_out) {
  if (const std::string problem = kernel::agent_name_problem(name); !problem.empty()) {
    refuse(plugin, text::quoted(name) + " cannot name an agent: " + problem);
  }
  for (const schema::Violation& violation : plugin.metadata().config.check(JsonObject())) {
    refuse(plugin, "it needs an entry in the manifest, with config: " + violation.text("that"));
  }
  if (!tries_out) return;
  kernel::Spec spec;
  spec.name = name;
  const kernel::Result trial =
      isolation::try_out(*plugin.proxy({.call = time_for_trial}), spec, {});
  if (!trial.ok()) refuse(plugin, trial.reason);
}

}  // namespace

const PluginPtr& Resolver::open(const fs::path& key, const fs::path& shown, bool isolated) {
  if (const auto known = libraries_.find(key); known != libraries_.end()) return known->second;
  auto plugin =
      std::make_shared<Plugin>(shown, loading_, isolated ? Plugin::Look::in_child : look_);
  return libraries_[key] = std::move(plugin);
}

// So that others still find the stand-in, and know it for what it replaces. The plugin need not
// have been built.
void Resolver::take_capabilities(manifest::AgentEntry& stand_in,
                                 const manifest::Manifest& manifest) {
  try {
    const std::string name =
        stand_in.plugin.text.empty() ? stand_in.name.text : stand_in.plugin.text;
    const fs::path file =
        loader::find_plugin(name, manifest.file.parent_path(), manifest.plugin_dirs);
    stand_in.stood_in_for = key_of(file);
    const Plugin plugin(file, loading_, Plugin::Look::in_child);
    stand_in.metadata_stood_in_for = std::make_shared<loader::Metadata>(plugin.metadata());
    if (stand_in.role.text.empty()) stand_in.role = plugin.metadata().role;
    stand_in.tags.insert(stand_in.tags.end(), plugin.metadata().tags.begin(),
                         plugin.metadata().tags.end());
  } catch (const Error&) {
    return;
  }
}

void Resolver::resolve(manifest::AgentEntry& agent, const manifest::Manifest& manifest) {
  if (agent.built_in) {
    if (agent.process || agent.limits)
      throw Error(Status::bad_config, "only a library can run in a child process");
    if (agent.stands_in) take_capabilities(agent, manifest);
    const fs::path key = "(built in) " + agent.name.text;
    libraries_.try_emplace(key, std::make_shared<Plugin>(agent.built_in));
    agent.library = key;
    return;
  }
  fs::path& file = found_[agent.plugin.text];
  if (file.empty())
    file =
        loader::find_plugin(agent.plugin.text, manifest.file.parent_path(), manifest.plugin_dirs);
  open(key_of(file), file, agent.process.has_value());
  agent.library = key_of(file);
}

void Resolver::resolve(manifest::Manifest& manifest, manifest::Problems& problems) {
  for (manifest::AgentEntry& agent : manifest.agents) {
    try {
      if (agent.built_in || !agent.plugin.text.empty()) resolve(agent, manifest);
    } catch (const std::runtime_error& error) {
      problems.add(agent.plugin.where,
                   (agent.built_in ? agent.name.text + ": " : "") + error.what());
    }
  }
}

void Resolver::autoload(manifest::Manifest& manifest, const std::set<fs::path>& lingering,
                        const std::function<void(const std::string&)>& skip) {
  std::erase_if(manifest.agents,
                [](const manifest::AgentEntry& agent) { return agent.autoloaded; });
  if (!manifest.autoload) return;
  std::set<fs::path> files = libraries_in_folders(manifest);
  files.insert(lingering.begin(), lingering.end());
  std::set<std::string> names;
  for (const manifest::AgentEntry& agent : manifest.agents) {
    names.insert(agent.name.text);
    files.erase(agent.stands_in ? agent.stood_in_for : agent.library);
  }
  for (const fs::path& folder : manifest.plugin_dirs) {
    for (const fs::path& file : files) {
      if (file.parent_path() / "" != key_of(folder / "")) continue;
      try {
        const bool is_new = !libraries_.contains(file);
        const PluginPtr plugin = open(file, folder / file.filename(), false);
        manifest::AgentEntry agent = entry_for(file, *plugin);
        if (!names.insert(agent.name.text).second)
          refuse(*plugin, "another agent is named " + text::quoted(agent.name.text));
        if (is_new) vet(*plugin, agent.name.text, tries_out);
        manifest.agents.push_back(std::move(agent));
      } catch (const Error& error) {
        libraries_.erase(file);
        skip(error.what());
      }
    }
  }
}

std::set<fs::path> libraries_in_folders(const manifest::Manifest& manifest) {
  std::set<fs::path> files;
  for (const fs::path& folder : manifest.plugin_dirs) {
    for (const fs::path& file : loader::plugins_in(folder)) files.insert(key_of(file));
  }
  return files;
}

}  // namespace plugbay::runtime
