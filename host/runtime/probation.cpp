#include "runtime/probation.hpp"

#include <fmt/format.h>

#include "runtime/changes.hpp"
#include "runtime/difference.hpp"
#include "text/units.hpp"

namespace plugbay::runtime {
namespace {

constexpr std::chrono::milliseconds review_period{20};

}  // namespace

Probation::~Probation() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

Probation::Faults Probation::faults_of(const void* build) const {
  Faults faults;
  for (const kernel::Agent* agent : system_.kernel.registry.all()) {
    if (agent->spec()->build.identity == build) faults[agent] = agent->report().faults;
  }
  return faults;
}

void Probation::begin(const std::filesystem::path& library, const void* build, Faults before,
                      Duration length) {
  const std::lock_guard lock(mutex_);
  trials_[library] = {build, std::move(before), kernel::after(length)};
  if (!thread_.joinable()) thread_ = std::thread([this] { run(); });
  changed_.notify_all();
}

void Probation::end(const std::filesystem::path& library) {
  const std::lock_guard lock(mutex_);
  trials_.erase(library);
  verdicts_.erase(library);
}

std::string Probation::describe(const void* build) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [library, trial] : trials_) {
    if (trial.build == build)
      return "on probation for " +
             text::duration_text(std::max(trial.end - kernel::Clock::now(), Duration::zero())) +
             " more";
  }
  for (const auto& [library, verdict] : verdicts_) {
    if (verdict.first == build) return verdict.second;
  }
  return {};
}

void Probation::run() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    changed_.wait_until(lock, trials_.empty() ? kernel::never : kernel::after(review_period));
    const auto trials = trials_;
    lock.unlock();
    for (const auto& [library, trial] : trials) review(library, trial);
    lock.lock();
  }
}

void Probation::review(const std::filesystem::path& library, const Trial& trial) {
  const bool is_over = kernel::Clock::now() >= trial.end || system_.kernel.stopping;
  std::string verdict;
  for (const auto& [agent, faults] : faults_of(trial.build)) {
    const auto before = trial.before.find(agent);
    if (faults <= (before == trial.before.end() ? 0 : before->second)) continue;
    verdict = fmt::format("{} failed its probation in \"{}\": {}", build_text(agent->spec()->build),
                          agent->name(), agent->report().last_fault);
  }
  if (verdict.empty() && !is_over) return;
  {
    const std::lock_guard lock(mutex_);
    const auto present = trials_.find(library);
    if (present == trials_.end() || present->second.end != trial.end) return;
    trials_.erase(present);
  }
  if (system_.kernel.stopping) return;
  if (verdict.empty())
    return system_.reporter.log(kernel::Level::info, {},
                                library.filename().string() + " has passed its probation");
  system_.reporter.log(kernel::Level::error, {}, verdict + "; rolling back");
  try {
    roll_back(system_, library, {});
    verdict = "rolled back: " + verdict;
  } catch (const Error& error) {
    verdict += std::string("; ") + error.what();
  }
  const Roster roster = system_.current_roster();
  const std::lock_guard lock(mutex_);
  if (roster.libraries.contains(library))
    verdicts_[library] = {roster.libraries.at(library).get(), verdict};
}

}  // namespace plugbay::runtime
