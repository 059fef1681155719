#include "cli/project.hpp"

#include <algorithm>
#include <array>
#include <thread>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "kernel/clock.hpp"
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

bool is_source(const fs::path& file) {
  constexpr std::array extensions{".c",   ".cc",  ".cpp", ".cxx", ".h",    ".hh",
                                  ".hpp", ".hxx", ".inc", ".ipp", ".cmake"};
  return file.filename() == "CMakeLists.txt" ||
         std::ranges::find(extensions, file.extension().string()) != extensions.end();
}

}  // namespace

Project::Project(fs::path folder) : folder_(folder.empty() ? "." : std::move(folder)) {
  if (!fs::exists(folder_ / "CMakeLists.txt")) {
    throw UsageError(
        "there is no CMakeLists.txt beside the manifest; `plugbay new NAME` makes a project");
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
    if (path.filename().string().starts_with('.') || fs::exists(path / "CMakeCache.txt", ignored)) {
      entry.disable_recursion_pending();
    } else if (entry->is_directory(ignored)) {
      watcher_.watch(path);
    } else if (is_source(path)) {
      sources[path] = platform::fingerprint(path);
    }
  }
  return sources;
}

bool Project::run(const std::vector<std::string>& command) {
  platform::ChildProcess tool(command, {.output_to_errors = true});
  while (!tool.has_ended() && !cancelled_) std::this_thread::sleep_for(5ms);
  return tool.kill().succeeded();
}

bool Project::build() {
  const kernel::Time began = kernel::Clock::now();
  const fs::path tree = folder_ / "build";
  const auto is_generated = [&tree] {
    return fs::exists(tree / "build.ninja") || fs::exists(tree / "Makefile");
  };
  std::vector<std::string> configure{
      "cmake", "-S", folder_, "-B", tree, "-DCMAKE_BUILD_TYPE=Debug", "--log-level=WARNING"};
  if (!fs::exists(tree / "CMakeCache.txt") && platform::is_on_path("ninja"))
    configure.emplace_back("-GNinja");
  built_ = look_at_sources();
  const bool built =
      (is_generated() || run(configure)) &&
      run({"cmake", "--build", tree, "--parallel", std::to_string(platform::usable_cores())});
  if (!cancelled_) {
    say(built ? "built in " + text::duration_text(kernel::Clock::now() - began)
              : "the build failed; what is running goes on until you save again");
  }
  return built;
}

void Project::build_on_save() {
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
