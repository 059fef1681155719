#include "runtime/changes.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "cluster/whole.hpp"
#include "runtime/difference.hpp"
#include "runtime/libraries.hpp"
#include "runtime/rehearsal.hpp"
#include "runtime/transition.hpp"
#include "text/text.hpp"

namespace plugbay::runtime {
namespace {

namespace fs = std::filesystem;
using kernel::Level;

std::unique_lock<std::timed_mutex> begin_change(System& system) {
  std::unique_lock lock(system.change_mutex);
  if (!system.opened || system.kernel.stopping)
    throw Error(Status::wrong_state, "the host is not running");
  return lock;
}

// Before it is read, so that a later write is noticed.
void note_tried(System& system, const fs::path& file) {
  std::string fingerprint = platform::fingerprint(file);
  const std::lock_guard lock(system.roster_mutex);
  system.roster.tried[file] = std::move(fingerprint);
}

ChangeReport logged(System& system, std::string_view verb, ChangeReport report) {
  for (const std::string& line : report.lines)
    system.reporter.log(Level::info, {}, fmt::format("{} {}", verb, line));
  return report;
}

// `next_build` gives the one to change to, or null if there is nothing to do.
ChangeReport change_build(System& system, std::string_view verb, const fs::path& library,
                          const ChangeOptions& options,
                          const std::function<PluginPtr(const Roster&)>& next_build) {
  Roster next = system.current_roster();
  const auto entry = next.libraries.find(library);
  if (entry == next.libraries.end())
    throw Error(Status::not_found, library.string() + " is no longer in use");
  const PluginPtr serving = entry->second;
  try {
    PluginPtr candidate = next_build(next);
    if (!candidate) return {};
    entry->second = candidate;
    next.previous[library] = serving;
    std::vector<std::string> rehearsal =
        options.rehearse ? rehearse(system, next, *candidate, options) : std::vector<std::string>();
    Probation::Faults faults = system.probation.faults_of(serving.get());
    manifest::Problems problems(next.manifest->file.string());
    ChangeReport report =
        logged(system, verb, transition(system, std::move(next), problems, options));
    system.probation.end(library);
    if (options.probation > Duration::zero())
      system.probation.begin(library, candidate.get(), std::move(faults), options.probation);
    report.lines.insert(report.lines.begin(), rehearsal.begin(), rehearsal.end());
    return report;
  } catch (const Unconfirmed&) {
    throw;
  } catch (const Error& error) {
    const std::string reason =
        boost::replace_all_copy(system.reporter.reason(error.what()), "\n", "; ");
    const std::string refusal =
        fmt::format("{} of \"{}\" refused: {}; {} is still serving", verb,
                    serving->description().name, reason, build_text(serving->build({})));
    system.reporter.log(Level::error, {}, refusal);
    throw Error(error.status(), refusal);
  }
}

ChangeReport change_manifest(System& system, manifest::Manifest manifest, bool is_new,
                             manifest::Problems& problems, const ChangeOptions& options,
                             const std::set<fs::path>& lingering) {
  Roster next = system.current_roster();
  const Libraries before = next.libraries;
  std::vector<std::string> notes;
  Resolver resolver(next.libraries, system.loading, Plugin::Look::in_child);
  resolver.tries_out = !options.dry_run;
  if (is_new) resolver.resolve(manifest, problems);
  resolver.autoload(manifest, lingering, [&notes](const std::string& why) {
    notes.push_back("! not loaded: " + text::with_valid_utf8(why));
  });
  for (const auto& [file, plugin] : next.libraries) {
    if (!before.contains(file)) next.tried[file] = plugin->fingerprint();
  }
  if (manifest.journal != next.manifest->journal)
    notes.emplace_back("! journal: this takes effect at the next run");
  next.manifest = std::make_shared<manifest::Manifest>(std::move(manifest));
  ChangeReport report = transition(system, std::move(next), problems, options);
  std::ranges::move(notes, std::back_inserter(report.lines));
  return options.dry_run ? report : logged(system, "apply", std::move(report));
}

}  // namespace

fs::path library_of(const System& system, std::string_view name) {
  const Roster roster = system.current_roster();
  std::set<const void*> builds;
  for (const kernel::Agent* agent : system.kernel.registry.members(name))
    builds.insert(agent->spec()->build.identity);
  const std::vector<kernel::Agent*> named = system.kernel.registry.members(name);
  const auto has_stopped = [](const kernel::Agent* agent) {
    return agent->state() == State::shutdown;
  };
  if (!named.empty() && std::ranges::all_of(named, has_stopped)) {
    throw Error(
        Status::stopped,
        text::quoted(name) +
            " has stopped; to start it again, apply a manifest without it, then one with it");
  }
  std::vector<fs::path> found;
  for (const auto& [file, plugin] : roster.libraries) {
    if (builds.empty() ? plugin->description().name == name : builds.contains(plugin.get()))
      found.push_back(file);
  }
  if (found.empty()) system.kernel.registry.not_found(name).throw_if_failed();
  if (found.size() > 1)
    throw Error(Status::invalid,
                text::quoted(name) + " stands for several libraries; name one agent");
  if (roster.libraries.at(found.front())->copy() == nullptr) {
    throw Error(Status::unsupported,
                text::quoted(name) + " is built into the program, not a library");
  }
  return found.front();
}

ChangeReport reload(System& system, const fs::path& library, const ChangeOptions& options,
                    bool unless_same) {
  const auto lock = begin_change(system);
  note_tried(system, library);
  return change_build(system, "reload", library, options, [&](const Roster& roster) {
    const Plugin& serving = *roster.libraries.at(library);
    auto candidate =
        std::make_shared<Plugin>(serving.file(), system.loading, Plugin::Look::in_child);
    return unless_same && candidate->copy()->id() == serving.copy()->id() ? nullptr : candidate;
  });
}

ChangeReport roll_back(System& system, const fs::path& library, const ChangeOptions& options) {
  const auto lock = begin_change(system);
  return change_build(system, "rollback", library, options, [&](const Roster& roster) {
    if (!roster.previous.contains(library))
      throw Error(Status::not_found, "it has not been reloaded, so there is no earlier build");
    return roster.previous.at(library);
  });
}

ChangeReport apply(System& system, const fs::path& manifest_file, const ChangeOptions& options,
                   const std::set<fs::path>& lingering) {
  const auto lock = begin_change(system);
  const auto running = system.current_roster().manifest;
  std::error_code missing;
  const bool is_same_file =
      manifest_file.empty() || fs::equivalent(manifest_file, running->file, missing);
  const fs::path file = is_same_file ? running->file : manifest_file;
  if (file.empty())
    throw Error(Status::invalid, "this runtime was not made from a manifest; name one");
  if (!options.dry_run) note_tried(system, file);
  manifest::Problems problems(file.string());
  manifest::Manifest manifest = manifest::read_manifest(file, problems);
  // What a program has added to its manifest stays.
  for (const manifest::AgentEntry& agent : running->agents) {
    if (agent.name.where.line == 0 && !agent.autoloaded) manifest.agents.push_back(agent);
  }
  manifest.max_concurrent_tasks = running->max_concurrent_tasks;
  manifest.timeout = running->timeout;
  return change_manifest(system, std::move(manifest), true, problems, options, lingering);
}

ChangeReport rescan(System& system, const ChangeOptions& options,
                    const std::set<fs::path>& lingering) {
  const auto lock = begin_change(system);
  const auto running = system.current_roster().manifest;
  manifest::Problems problems(running->file.string());
  return change_manifest(system, *running, false, problems, options, lingering);
}

}  // namespace plugbay::runtime

namespace plugbay {

namespace {

ChangeReport on_each_node(runtime::System& system, std::string_view verb, std::string_view name,
                          const ChangeOptions& options, const auto& change) {
  // It may be a plugin's name.
  if (system.kernel.registry.members(name).empty())
    return change(runtime::library_of(system, name));
  cluster::Delegation others = cluster::delegate(system, verb, name, options);
  ChangeReport report =
      others.own.empty() ? ChangeReport() : change(runtime::library_of(system, name));
  std::ranges::move(others.lines, std::back_inserter(report.lines));
  return report;
}

}  // namespace

ChangeReport Runtime::reload(std::string_view name, const ChangeOptions& options) {
  return on_each_node(*system_, "reload", name, options, [&](const std::filesystem::path& library) {
    return runtime::reload(*system_, library, options, false);
  });
}

ChangeReport Runtime::rollback(std::string_view name, const ChangeOptions& options) {
  return on_each_node(*system_, "rollback", name, options,
                      [&](const std::filesystem::path& library) {
                        return runtime::roll_back(*system_, library, options);
                      });
}

ChangeReport Runtime::apply(const std::filesystem::path& manifest_file,
                            const ChangeOptions& options) {
  return runtime::apply(*system_, manifest_file, options, {});
}

}  // namespace plugbay
