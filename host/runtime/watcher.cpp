#include "runtime/watcher.hpp"

#include <sstream>

#include "runtime/changes.hpp"
#include "runtime/libraries.hpp"

namespace plugbay::runtime {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

// For what raises no event in a watched folder, such as a swapped link further up.
constexpr auto poll_period = 250ms;
// An editor may save in several steps.
constexpr auto manifest_settling = 30ms;
// A linker removes a library before it writes the new one, and that must not cost its state.
constexpr Duration time_to_come_back = 1s;

bool has_changed(const Roster& roster, const fs::path& file) {
  const std::string now = platform::fingerprint(file);
  const auto tried = roster.tried.find(file);
  return !now.empty() && (tried == roster.tried.end() || tried->second != now) &&
         !platform::is_being_written(file);
}

}  // namespace

Watcher::~Watcher() {
  folders_.cancel();
  thread_.join();
}

void Watcher::run() {
  do {
    attempt("watching", [this] {
      watch_folders(system_.current_roster());
      follow_libraries(system_.current_roster());
      follow_folders(system_.current_roster());
      follow_manifest(system_.current_roster());
    });
  } while (folders_.wait(poll_period));
}

void Watcher::attempt(std::string_view what, const std::function<void()>& change) {
  try {
    change();
  } catch (const std::exception& error) {
    if (system_.kernel.stopping) return;
    std::istringstream lines(error.what());
    for (std::string line; std::getline(lines, line);) {
      system_.reporter.log(kernel::Level::error, {},
                           std::string(what) + " changed nothing: " + line);
    }
  }
}

void Watcher::watch_folders(const Roster& roster) {
  const auto watch_file = [this](const fs::path& file) {
    std::error_code missing;
    folders_.watch(fs::absolute(file).parent_path());
    if (fs::is_symlink(file, missing)) folders_.watch(fs::canonical(file, missing).parent_path());
  };
  if (!roster.manifest->file.empty()) watch_file(roster.manifest->file);
  for (const fs::path& folder : roster.manifest->plugin_dirs) folders_.watch(folder);
  for (const auto& [file, plugin] : roster.libraries) {
    if (plugin->copy() != nullptr) watch_file(file);
  }
}

void Watcher::follow_libraries(const Roster& roster) {
  for (const auto& [file, plugin] : roster.libraries) {
    if (plugin->copy() == nullptr || !has_changed(roster, file)) continue;
    try {
      reload(system_, file, {}, true);
    } catch (const Error&) {
      continue;  // it has logged its refusal
    }
  }
}

void Watcher::follow_manifest(const Roster& roster) {
  const fs::path& file = roster.manifest->file;
  if (file.empty() || !has_changed(roster, file)) return;
  const std::string before = platform::fingerprint(file);
  std::this_thread::sleep_for(manifest_settling);
  if (platform::fingerprint(file) != before || platform::is_being_written(file)) return;
  attempt("apply", [&] {
    manifest_failed_ = true;
    apply(system_, {}, {}, lingering(roster));
    manifest_failed_ = false;
  });
}

std::set<fs::path> Watcher::lingering(const Roster& roster) {
  std::set<fs::path> files;
  std::map<fs::path, kernel::Time> missing;
  for (const manifest::AgentEntry& agent : roster.manifest->agents) {
    if (!agent.autoloaded || fs::exists(agent.library)) continue;
    const kernel::Time since =
        missing_since_.try_emplace(agent.library, kernel::Clock::now()).first->second;
    missing.emplace(agent.library, since);
    if (kernel::Clock::now() - since < time_to_come_back) files.insert(agent.library);
  }
  missing_since_ = std::move(missing);
  return files;
}

void Watcher::follow_folders(const Roster& roster) {
  const std::set<fs::path> still_there = lingering(roster);
  std::map<fs::path, std::string> unused;
  for (const fs::path& file : libraries_in_folders(*roster.manifest)) {
    if (roster.libraries.contains(file)) continue;
    if (platform::is_being_written(file)) return;
    unused[file] = platform::fingerprint(file);
  }
  for (const auto& [file, since] : missing_since_) {
    if (!still_there.contains(file)) unused[file] = "gone";
  }
  const auto is_news = [this](const auto& entry) {
    const auto known = dropped_.find(entry.first);
    return known == dropped_.end() || known->second != entry.second;
  };
  const bool has_news = std::ranges::any_of(unused, is_news);
  dropped_ = std::move(unused);
  if (!has_news) return;
  // The manifest may have been waiting for this very library.
  if (manifest_failed_) {
    const std::lock_guard lock(system_.roster_mutex);
    system_.roster.tried.erase(roster.manifest->file);
  }
  if (roster.manifest->autoload) attempt("autoload", [&] { rescan(system_, {}, still_there); });
}

}  // namespace plugbay::runtime
