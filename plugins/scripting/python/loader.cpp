// Has each Python script run by the user's own interpreter. The rest is in sdk/python.
#include <cstdlib>
#include <filesystem>
#include <plugbay/detail/output.hpp>
#include <plugbay/loader.hpp>
#include <sstream>
#include <string>
#include <vector>

namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path on_path(const std::string& program) {
  std::istringstream folders(variable("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::error_code unreadable;
    if (fs::is_regular_file(fs::path(folder) / program, unreadable))
      return fs::path(folder) / program;
  }
  throw plugbay::Error(
      plugbay::Status::bad_plugin,
      "there is no " + program +
          " on the PATH; install Python, or name an interpreter in PLUGBAY_PYTHON");
}

fs::path interpreter_for(const fs::path& folder) {
  if (const fs::path named = variable("PLUGBAY_PYTHON"); !named.empty())
    return named.has_parent_path() ? fs::absolute(named) : on_path(named);
  std::vector<fs::path> environments{folder / ".venv", folder.parent_path() / ".venv"};
  if (const std::string active = variable("VIRTUAL_ENV"); !active.empty())
    environments.insert(environments.begin(), active);
  for (const fs::path& environment : environments) {
    if (fs::exists(environment / "bin/python")) return environment / "bin/python";
  }
  return on_path("python3");
}

plugbay_status command(const plugbay_script* script, plugbay_output* out) {
  return plugbay::detail::guard(out, [&] {
    for (const fs::path& word : {interpreter_for(plugbay::view(script->folder)),
                                 fs::path(plugbay::view(script->sdk)) / "python/serve.py"})
      out->write(out, {word.c_str(), word.native().size() + 1});
    return PLUGBAY_OK;
  });
}

constexpr plugbay_loader loader{.size = sizeof(plugbay_loader),
                                .reserved = 0,
                                .open = nullptr,
                                .close = nullptr,
                                .command = command};

}  // namespace

PLUGBAY_LOADER(loader)
