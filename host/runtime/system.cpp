#include "runtime/system.hpp"

#include "cluster/cluster.hpp"
#include "platform/crash.hpp"
#include "platform/process.hpp"
#include "runtime/libraries.hpp"
#include "runtime/resume.hpp"
#include "text/text.hpp"

namespace plugbay::runtime {
namespace {

Roster first_roster(manifest::Manifest manifest, const Loading& loading,
                    const kernel::Reporter& reporter, manifest::Problems& problems) {
  Roster roster;
  Resolver resolver(roster.libraries, loading, Plugin::Look::inside);
  resolver.resolve(manifest, problems);
  // Nobody has vouched for what lies in the folders.
  Resolver(roster.libraries, loading, Plugin::Look::in_child)
      .autoload(manifest, {}, [&](const std::string& why) {
        reporter.log(kernel::Level::warning, {}, "not loaded: " + why);
      });
  for (const auto& [file, plugin] : roster.libraries) roster.tried[file] = plugin->fingerprint();
  roster.tried[manifest.file] = manifest.fingerprint;
  roster.manifest = std::make_shared<manifest::Manifest>(std::move(manifest));
  return roster;
}

std::string fingerprint_of(const std::vector<manifest::Send>& sends) {
  wire::Encoder all{wire::StringSink()};
  for (const manifest::Send& send : sends) {
    for (const std::string* text : {&send.to.text, &send.payload, &send.name, &send.metadata})
      all.bytes(*text);
    all.number(send.content);
    all.number(send.priority);
  }
  return std::to_string(text::stable_hash(all.sink.bytes));
}

}  // namespace

System::System(Setup setup, manifest::Problems& problems)
    : state(setup.state_dir),
      loading{state.copies(), setup.helper},
      reporter(std::move(setup.log)),
      roster(first_roster(std::move(setup.manifest), loading, reporter, problems)),
      placement(setup.node.empty()
                    ? nullptr
                    : std::make_unique<cluster::Placement>(setup.node, *roster.manifest,
                                                           state.placement(), problems)),
      first_plan(make_plan(*roster.manifest, roster.libraries, problems, placement.get())),
      first_messages(roster.manifest->sends),
      journal(
          roster.manifest->journal, state.root,
          {fingerprint_of(first_messages), setup.is_new_job, setup.is_fresh},
          [this](const std::string& notice) { reporter.log(kernel::Level::info, {}, notice); },
          [this](const std::string& reason) {
            add_problem(reason);
            request_stop(kernel::Clock::now());
          }),
      kernel(journal, reporter, setup.threads > 0 ? setup.threads : platform::usable_cores(),
             setup.virtual_time),
      resumes(journal.opening().resumes) {
  if (roster.manifest->journal.on_disk) {
    std::filesystem::remove(state.in_memory_mark());
  } else {
    platform::write_private_file(state.in_memory_mark(), "");
  }
  kernel.data_folder = text::with_valid_utf8(state.data().string());
  kernel.traces.set_budget(roster.manifest->budget);
  kernel.lanes.prepare_thread = kernel.blocking.prepare_thread =
      platform::prepare_thread_for_crashes;
  kernel.spawn = [this](kernel::Agent& parent, std::string_view entry) {
    return spawn_child(*this, parent, entry);
  };
  kernel.doors = &doors;
  kernel.on_tools_declared = [this] { doors.announce_change(); };
  if (placement) {
    std::erase_if(first_messages,
                  [this](const manifest::Send& send) { return !placement->sends(send); });
    cluster = std::make_unique<cluster::Cluster>(*this);
  }
  const Plan plan = std::exchange(first_plan, {});
  for (const std::string& secret : plan.secrets) reporter.add_secret(secret);
  for (const PlannedAgent& agent : plan.agents) {
    for (const std::string& name : agent.instance_names())
      kernel.registry.add(kernel, agent.spec, name);
  }
  kernel.suspends = resumes;  // an agent that fails to start must not cost the run its mail
  resumption = std::make_unique<Resumption>(*this);
}

System::~System() = default;

std::vector<kernel::Agent*> System::agents_at(std::string_view address) const {
  std::vector<kernel::Agent*> agents = kernel.registry.members(address);
  if (agents.empty()) kernel.registry.not_found(address).throw_if_failed();
  return agents;
}

Roster System::current_roster() const {
  const std::lock_guard lock(roster_mutex);
  return roster;
}

void System::request_stop(kernel::Time deadline) {
  if (!opened) kernel.start_is_given_up = true;
  kernel::Time set = stop_deadline;
  while (deadline < set && !stop_deadline.compare_exchange_weak(set, deadline)) {
  }
  kernel.changes.notify();
}

void System::add_problem(std::string problem) {
  const std::lock_guard lock(outcome_mutex);
  if (outcome.problems.empty() || outcome.problems.back() != problem)
    outcome.problems.push_back(std::move(problem));
}

}  // namespace plugbay::runtime
