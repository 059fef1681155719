#include "runtime/transition.hpp"

#include <algorithm>
#include <set>

#include "isolation/trial.hpp"
#include "kernel/swap.hpp"
#include "runtime/difference.hpp"

namespace plugbay::runtime {
namespace {

using kernel::Agent;

// The trial does without the state of an agent that is too busy to give it.
constexpr std::chrono::milliseconds sample_wait{20};

std::vector<manifest::AgentEntry> live_children(const System& system) {
  std::vector<manifest::AgentEntry> children;
  const std::lock_guard lock(system.roster_mutex);
  for (const auto& [name, entry] : system.spawned) {
    if (!system.kernel.registry.members(name).empty()) children.push_back(entry);
  }
  return children;
}

void plan_children(const System& system, const Roster& roster, Plan& plan,
                   manifest::Problems& problems) {
  for (const manifest::AgentEntry& child : live_children(system)) {
    const auto library = roster.libraries.find(child.library);
    if (library != roster.libraries.end())
      plan.add(child, *roster.manifest, library->second, problems);
  }
  problems.throw_if_any();
}

// In the order of starting.
std::vector<Agent*> ordered(const System& system, const std::vector<Agent*>& some, bool observed) {
  if (some.size() < 2) return some;
  const std::set<Agent*> wanted(some.begin(), some.end());
  std::vector<Agent*> order = system.start_order(observed);
  std::erase_if(order, [&wanted](Agent* agent) { return !wanted.contains(agent); });
  return order;
}

class Transition {
 public:
  Transition(System& system, const ChangeOptions& options) : system_(system), options_(options) {}

  // All that can fail comes before anything that cannot be undone.
  void carry_out(const Difference& difference, ChangeReport& report) {
    try_out(difference.added);
    try_out(difference.replaced);
    try {
      add(difference.added);
      report.held = std::max(report.held, replace(difference.replaced));
    } catch (...) {
      for (Agent* agent : added_) system_.kernel.registry.remove(*agent);
      stop_some(system_, added_, kernel::after(options_.timeout));
      throw;
    }
    for (const Difference::Target& target : difference.rewired)
      target.agent->rewire(target.planned->spec);
    for (Agent* agent : added_) agent->open();
  }

  void remove(const std::vector<Agent*>& agents, ChangeReport& report) {
    const kernel::Time deadline = kernel::after(options_.timeout);
    const std::vector<Agent*> order = ordered(system_, agents, true);
    // One at a time, so that each can still reach those after it.
    for (auto agent = order.rbegin(); agent != order.rend(); ++agent) {
      system_.kernel.registry.remove(**agent);
      const kernel::Result stopped = stop_some(system_, {*agent}, deadline);
      if (!stopped.ok()) report.lines.push_back("! " + stopped.reason);
    }
  }

 private:
  bool keeps_state(const Difference::Target& target) const {
    if (target.agent == nullptr || options_.discard_state) return false;
    const kernel::SpecPtr from = target.agent->spec();
    const kernel::Build& to = target.planned->spec->build;
    return from->build.plugin == to.plugin || from->build.file == to.file;
  }

  void try_out(const std::vector<Difference::Target>& targets) {
    const PlannedAgent* last = nullptr;
    for (const Difference::Target& target : targets) {
      const PlannedAgent& planned = *target.planned;
      if (std::exchange(last, &planned) == &planned || planned.spec->process ||
          planned.plugin->copy() == nullptr)
        continue;
      auto state = std::make_shared<std::optional<kernel::SavedState>>();
      if (keeps_state(target) && planned.spec->build.saves) {
        const kernel::CommandPtr sample = target.agent->sample_state(state);
        if (!system_.wait(kernel::after(sample_wait), [&] { return sample->done(); })) {
          sample->withdraw();
          state = std::make_shared<std::optional<kernel::SavedState>>();
        }
      }
      isolation::try_out(*planned.plugin->proxy({.call = options_.timeout}), *planned.spec, *state)
          .throw_if_failed();
    }
  }

  void add(const std::vector<Difference::Target>& targets) {
    {
      const std::lock_guard lock(system_.roster_mutex);  // so that no spawn takes a name meanwhile
      for (const Difference::Target& target : targets) {
        added_.push_back(
            &system_.kernel.registry.add(system_.kernel, target.planned->spec, target.name));
      }
    }
    const std::vector<Agent*> order = ordered(system_, added_, false);
    const kernel::Time deadline = kernel::after(options_.timeout);
    take_step(system_, order, kernel::Step::init, deadline);
    take_step(system_, order, kernel::Step::start, deadline);
  }

  Duration replace(const std::vector<Difference::Target>& targets) {
    std::vector<kernel::Replacement> replacements;
    replacements.reserve(targets.size());
    for (const Difference::Target& target : targets)
      replacements.push_back({target.agent, target.planned->spec, keeps_state(target)});
    const kernel::SwapResult swapped =
        kernel::swap_instances(system_.kernel, replacements, options_.timeout);
    swapped.throw_if_failed();
    return swapped.held;
  }

  System& system_;
  const ChangeOptions& options_;
  std::vector<Agent*> added_;
};

void commit(System& system, Roster next) {
  std::set<std::filesystem::path> used;
  for (const manifest::AgentEntry& agent : next.manifest->agents) used.insert(agent.library);
  const std::lock_guard lock(system.roster_mutex);
  // A spawn may have opened a library since the copy was made.
  next.libraries.insert(system.roster.libraries.begin(), system.roster.libraries.end());
  next.tried.insert(system.roster.tried.begin(), system.roster.tried.end());
  std::erase_if(system.spawned, [&](const auto& entry) {
    return system.kernel.registry.members(entry.first).empty();
  });
  for (const auto& [name, child] : system.spawned) used.insert(child.library);
  const auto is_unused = [&used](const auto& entry) { return !used.contains(entry.first); };
  std::erase_if(next.libraries, is_unused);
  std::erase_if(next.previous, is_unused);
  if (system.placement) system.placement->follow(*next.manifest);
  system.kernel.traces.set_budget(next.manifest->budget);
  std::swap(system.roster, next);
}

// A child that was spawned during the change still got the old build.
void catch_up_children(System& system, const ChangeOptions& options, ChangeReport& report) {
  try {
    Plan plan;
    manifest::Problems problems("");
    plan_children(system, system.current_roster(), plan, problems);
    Transition(system, options).carry_out(compare(system.kernel.registry, plan), report);
  } catch (const Error& error) {
    report.lines.push_back(
        std::string("! a child that was spawned meanwhile keeps the old build: ") + error.what());
  }
}

}  // namespace

ChangeReport transition(System& system, Roster next, manifest::Problems& problems,
                        const ChangeOptions& options) {
  if (system.placement) system.placement->check(*next.manifest, problems);
  Plan plan = make_plan(*next.manifest, next.libraries, problems, system.placement.get());
  plan_children(system, next, plan, problems);
  Difference difference = compare(system.kernel.registry, plan);
  ChangeReport report{std::move(difference.lines)};
  if (options.dry_run) return report;

  for (const std::string& secret : plan.secrets) system.reporter.add_secret(secret);
  Transition change(system, options);
  change.carry_out(difference, report);
  commit(system, std::move(next));
  if (!difference.replaced.empty() && !live_children(system).empty())
    catch_up_children(system, options, report);
  system.doors.announce_change();
  change.remove(difference.removed, report);
  return report;
}

}  // namespace plugbay::runtime
