#include "cli/project.hpp"

#include <algorithm>
#include <thread>

#include "cli/output.hpp"
#include "kernel/clock.hpp"
#include "manifest/manifest.hpp"
#include "platform/child_process.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"
#include "text/units.hpp"

namespace plugbay::cli {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

// An editor may save in several steps.
constexpr auto settling = 20ms;

// Those of CMake, and of every tool that follows the convention for caches.
bool is_build_folder(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / "CMakeCache.txt", ignored) ||
         fs::exists(folder / "CACHEDIR.TAG", ignored);
}

}  // namespace

Project::Project(const fs::path& manifest)
    : folder_(manifest.has_parent_path() ? manifest.parent_path() : ".") {
  manifest::Problems problems(manifest.string());
  const manifest::Development given = manifest::read_manifest(manifest, problems).development;
  problems.throw_if_any();
  for (const manifest::Word& word : given.build) command_.push_back(word.text);
  for (const manifest::Word& word : given.sources) source_endings_.push_back(word.text);
  if (command_.empty() && fs::exists(folder_ / "CMakeLists.txt")) {
    source_endings_ = {".c",   ".cc",  ".cpp", ".cxx", ".h",     ".hh",
                       ".hpp", ".hxx", ".inc", ".ipp", ".cmake", "CMakeLists.txt"};
  }
}

Project::Sources Project::look_at_sources() {
  Sources sources;
  watcher_.watch(folder_);
  std::error_code vanished;
  for (fs::recursive_directory_iterator entry(
           folder_, fs::directory_options::skip_permission_denied, vanished);
       !vanished && entry != end(entry); entry.increment(vanished)) {
    const fs::path& path = entry->path();
    std::error_code ignored;
    const std::string name = path.filename().string();
    const auto fits = [&name](const std::string& ending) { return name.ends_with(ending); };
    if (name.starts_with('.') || is_build_folder(path)) {
      entry.disable_recursion_pending();
    } else if (entry->is_directory(ignored)) {
      watcher_.watch(path);
    } else if (std::ranges::any_of(source_endings_, fits)) {
      sources[path] = platform::fingerprint(path);
    }
  }
  return sources;
}

bool Project::run(const std::vector<std::string>& command) {
  platform::ChildProcess tool(command, {.output_to_errors = true, .folder = folder_});
  while (!tool.has_ended() && !cancelled_) std::this_thread::sleep_for(5ms);
  return tool.kill().succeeded();
}

bool Project::run_cmake() {
  const fs::path tree = folder_ / "build";
  std::vector<std::string> configure{"cmake", "-S.", "-Bbuild", "-DCMAKE_BUILD_TYPE=Debug",
                                     "--log-level=WARNING"};
  if (!fs::exists(tree / "CMakeCache.txt") && platform::find_on_path("ninja"))
    configure.emplace_back("-GNinja");
  const bool is_generated = fs::exists(tree / "build.ninja") || fs::exists(tree / "Makefile");
  return (is_generated || run(configure)) &&
         run({"cmake", "--build", "build", "--parallel", std::to_string(platform::usable_cores())});
}

void Project::build() {
  if (source_endings_.empty()) return;
  const kernel::Time began = kernel::Clock::now();
  built_ = look_at_sources();
  const bool built = command_.empty() ? run_cmake() : run(command_);
  if (cancelled_) return;
  say(built ? "built in " + text::duration_text(kernel::Clock::now() - began)
            : "the build failed; what is running goes on until you save again");
}

void Project::build_on_save() {
  if (source_endings_.empty()) return;
  do {
    while (!cancelled_ && look_at_sources() != built_) {
      std::this_thread::sleep_for(settling);
      build();
    }
  } while (watcher_.wait(500ms));
}

void Project::cancel() {
  cancelled_ = true;
  watcher_.cancel();
}

}  // namespace plugbay::cli
