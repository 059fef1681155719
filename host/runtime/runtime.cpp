#include "runtime/runtime.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/move.hpp"
#include "cluster/whole.hpp"
#include "runtime/system.hpp"
#include "runtime/watcher.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay {

Runtime::Runtime(std::unique_ptr<runtime::System> system) : system_(std::move(system)) {
  system_->owner = this;
}

Runtime::Runtime(Runtime&& other) noexcept
    : system_(std::move(other.system_)), started_(other.started_), finished_(other.finished_) {
  if (system_) system_->owner = this;
}

Runtime::~Runtime() {
  if (!system_) return;
  const bool left_threads = stop_all().left_threads;
  close();
  // The stuck thread may yet return into it.
  if (left_threads) std::ignore = system_.release();
}

void Runtime::start() {
  if (std::exchange(started_, true) || finished_)
    throw Error(Status::wrong_state, "a runtime starts only once");
  try {
    runtime::start_agents(*system_);
  } catch (const Error& error) {
    system_->add_problem(error.what());
    stop_all();
    throw;
  }
  if (!std::filesystem::exists(system_->state.retry_mark())) return;
  const RetryCount count = retry_dead_letters();
  std::filesystem::remove(system_->state.retry_mark());
  system_->reporter.log(kernel::Level::info, {}, count.text());
}

Outcome Runtime::run(const RunOptions& options) {
  kernel::Alarm alarm;
  if (options.timeout > Duration::zero()) {
    alarm = system_->kernel.alarms.at(
        kernel::after(options.timeout), [system = system_.get(), timeout = options.timeout] {
          system->add_problem("timed out: still running after " + text::duration_text(timeout));
          system->request_stop(kernel::Clock::now());
        });
  }
  try {
    if (!started_) start();
  } catch (const Error&) {
    if (!finished_) throw;
  }
  std::optional<runtime::Watcher> watcher;
  if (!finished_) {
    if (options.watch) watcher.emplace(*system_);
    if (options.on_started) options.on_started();
    runtime::wait_for_end(*system_, options);
  }
  Outcome outcome = finish();
  system_->kernel.alarms.cancel(alarm);
  return outcome;
}

Outcome Runtime::finish() {
  if (!std::exchange(finished_, true)) runtime::stop_agents(*system_);
  const std::lock_guard lock(system_->outcome_mutex);
  return system_->outcome;
}

Outcome Runtime::stop_all(Duration drain) {
  request_stop(drain);
  return finish();
}

void Runtime::request_stop(Duration drain) {
  system_->request_stop(kernel::after(drain));
}

bool Runtime::wait_until_started() {
  system_->kernel.changes.wait_until(
      kernel::never, [this] { return system_->opened || system_->kernel.stopping; });
  return system_->opened;
}

bool Runtime::wait_until_idle(Duration timeout) {
  const kernel::Time deadline = kernel::after(timeout);
  while (!runtime::wait_briefly_for_rest(*system_,
                                         [this] { return system_->kernel.activity().idle; })) {
    if (kernel::Clock::now() >= deadline) return false;
  }
  return true;
}

void Runtime::close() {
  if (system_->cluster) system_->cluster->leave();
  system_->doors.close();
  const bool is_unfinished =
      !finished_ || system_->kernel.set_aside > 0 || (system_->resumes && !system_->opened);
  system_->journal.close(!is_unfinished);
  system_->state.release();
}

void Runtime::take_step(std::string_view address, kernel::Step step, Duration timeout) {
  const kernel::Time deadline = kernel::after(timeout);
  std::vector<kernel::Agent*> agents =
      cluster::delegate(*system_, name_of(step), address, {.timeout = timeout}).own;
  // In a group, those that are already there do not hold up the rest.
  const auto cannot = [step](const kernel::Agent* agent) {
    return !next_state(agent->state(), step);
  };
  if (!std::ranges::all_of(agents, cannot)) std::erase_if(agents, cannot);
  std::vector<kernel::CommandPtr> commands;
  commands.reserve(agents.size());
  for (kernel::Agent* agent : agents) commands.push_back(agent->command(step));

  kernel::Result first_failure;
  for (std::size_t i = 0; i < agents.size(); ++i) {
    const bool done = system_->wait(deadline, [&] { return commands[i]->done(); });
    if (!done) commands[i]->withdraw();
    if (!first_failure.ok()) continue;
    first_failure =
        done ? commands[i]->result()
             : kernel::Result{
                   Status::timed_out,
                   fmt::format(
                       "\"{}\" did not {} within {}: it is inside a call that has not returned",
                       agents[i]->name(), name_of(step), text::duration_text(timeout))};
  }
  first_failure.throw_if_failed();
}

void Runtime::pause(std::string_view address, Duration timeout) {
  take_step(address, kernel::Step::pause, timeout);
}

void Runtime::resume(std::string_view address, Duration timeout) {
  take_step(address, kernel::Step::resume, timeout);
}

void Runtime::stop(std::string_view address, Duration drain) {
  std::vector<kernel::Agent*> agents =
      cluster::delegate(*system_, "stop", address, {.timeout = drain}).own;
  if (agents.empty()) return;
  std::erase_if(agents,
                [](const kernel::Agent* agent) { return agent->state() == State::shutdown; });
  if (agents.empty())
    throw Error(Status::wrong_state, text::quoted(address) + " has stopped already");
  runtime::stop_some(*system_, agents, kernel::after(drain)).throw_if_failed();
}

std::size_t Runtime::interrupt(std::string_view address, Duration timeout) {
  const kernel::Time deadline = kernel::after(timeout);
  std::vector<std::pair<const kernel::Agent*, Id>> tasks;
  const cluster::Delegation others =
      cluster::delegate(*system_, "interrupt", address, {.timeout = timeout});
  for (kernel::Agent* agent : others.own) {
    const kernel::Result why{Status::cancelled,
                             fmt::format("\"{}\" was interrupted", agent->name())};
    for (const Id task : agent->interrupt({}, why)) tasks.emplace_back(agent, task);
  }
  for (const auto& task : tasks) {
    const kernel::Agent& agent = *task.first;
    // A paused agent runs no code; it drops the task first thing when it is resumed.
    if (system_->wait(deadline, [&] {
          return !agent.has_task(task.second) || agent.state() == State::paused;
        }))
      continue;
    throw Error(
        Status::timed_out,
        fmt::format(
            "\"{}\" has not ended its task within {}: its handler does not check is_interrupted()",
            agent.name(), text::duration_text(timeout)));
  }
  return tasks.size() + others.tasks;
}

void Runtime::move(const std::string& name, const std::string& node) {
  if (!system_->cluster) throw Error(Status::wrong_state, "this host was not run with --node");
  cluster::move_instance(*system_->cluster, name, node);
}

void Runtime::check_address(std::string_view address) const {
  const kernel::Address parts(address);
  if (!parts.reaches_all()) system_->agents_at(parts.target);
}

std::size_t Runtime::open_requests() const {
  return system_->kernel.requests.size();
}

std::filesystem::path Runtime::crash_notes() const {
  return system_->journal.is_on_disk() ? system_->journal.files().crashes()
                                       : std::filesystem::path();
}

const std::filesystem::path& Runtime::state_dir() const {
  return system_->state.root;
}

}  // namespace plugbay
