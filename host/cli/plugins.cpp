#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "isolation/verify.hpp"
#include "loader/finder.hpp"
#include "loader/installation.hpp"
#include "manifest/manifest.hpp"
#include "platform/process.hpp"
#include "runtime/plugin.hpp"
#include "runtime/state_folder.hpp"
#include "text/text.hpp"

namespace plugbay::cli {
namespace {

namespace fs = std::filesystem;

JsonObject describe(const fs::path& file, const fs::path& copies) {
  JsonObject json{{"file", text::with_valid_utf8(file.string())}};
  try {
    const runtime::Plugin plugin(file, {copies, platform::own_program()},
                                 runtime::Plugin::Look::in_child);
    json["name"] = plugin.description().name;
    json["version"] = plugin.description().version;
    json["build"] = plugin.copy()->id();
    json["metadata"] = plugin.metadata().json;
    json["config_schema"] = plugin.metadata().config.root();
  } catch (const Error& error) {
    json["error"] = text::with_valid_utf8(error.what());
  }
  return json;
}

void print_field(std::string_view label, const Json& plugin, std::string_view pointer) {
  boost::json::error_code error;
  const Json* value = plugin.find_pointer(pointer, error);
  if (value == nullptr) return;
  std::vector<std::string_view> words;
  if (value->is_string()) words.emplace_back(value->get_string());
  if (const JsonArray* list = value->if_array()) {
    for (const Json& item : *list)
      words.emplace_back((item.is_object() ? item.at("name") : item).as_string());
  }
  if (const JsonObject* map = value->if_object()) {
    for (const auto& member : *map) words.emplace_back(member.key());
  }
  if (!words.empty())
    print_line(text::printable(fmt::format("  {}{}", label, fmt::join(words, ", "))));
}

void print_plugin(const Json& plugin) {
  const auto field = [&plugin](const char* key) {
    return text::printable(plugin.at(key).as_string());
  };
  if (plugin.as_object().contains("error")) return print_line("cannot load: " + field("error"));
  print_line(fmt::format("{} {}  ({})", field("name"), field("version"), field("file")));
  print_field("", plugin, "/metadata/description");
  print_field("role: ", plugin, "/metadata/role");
  print_field("tags: ", plugin, "/metadata/capabilities/tags");
  print_field("inputs: ", plugin, "/metadata/ports/inputs");
  print_field("outputs: ", plugin, "/metadata/ports/outputs");
  print_field("tools: ", plugin, "/metadata/tools");
  print_field("config: ", plugin, "/config_schema/properties");
}

class Plugins final : public Command {
 public:
  Help help() const override {
    return {
        "plugins",
        "Show what plugins offer, or why they cannot load",
        {"plugbay plugins", "plugbay plugins build/counter.so", "plugbay plugins calculator --json",
         "plugbay plugins --verify plugins/counter.so --message hello"}};
  }

  void declare(Syntax& syntax) override {
    syntax.optional_argument("PATH", path_,
                             "A library, a script, a folder or a plugin's name (default: all that "
                             "the manifest can find)");
    syntax.flag("--json", json_, "Print a JSON array, with the full metadata and schemas");
    syntax.flag("--verify", verify_,
                "Run the plugin in a child process, and say whether it is safe to reload");
    syntax.option("--config", "JSON", config_, "For --verify: the instance's config (default: {})");
    syntax.repeated_option("--message", "TEXT", messages_,
                           "For --verify: mail to give it before its state is saved");
  }

  Exit run() override {
    const runtime::StateFolder scratch{fs::path()};
    if (verify_) return verify(scratch.copies());
    JsonArray plugins;
    for (const fs::path& file : files()) plugins.emplace_back(describe(file, scratch.copies()));
    if (json_) {
      print_json(plugins);
    } else {
      std::ranges::for_each(plugins, print_plugin);
    }
    if (plugins.empty()) say("there are no plugins in " + path_);
    const auto failed = [](const Json& plugin) { return plugin.as_object().contains("error"); };
    return std::ranges::any_of(plugins, failed) ? Exit::failed : Exit::done;
  }

 private:
  Exit verify(const fs::path& copies) const {
    const std::vector<fs::path> found = path_.empty() ? std::vector<fs::path>() : files();
    if (found.size() != 1) throw UsageError("--verify takes one plugin");
    const runtime::Plugin plugin(found.front(), {copies, platform::own_program()},
                                 runtime::Plugin::Look::in_child);
    for (const auto& violation : plugin.metadata().config.check(parse_json(config_))) {
      throw UsageError(violation.text("the config") + "; give the plugin's config with --config");
    }
    print_line(fmt::format("{} {}", plugin.description().name, plugin.description().version));
    flush_output();
    const std::string problem =
        plugin.copy()->wants_process()
            ? isolation::verify_in_children(*plugin.proxy({}), config_, messages_)
            : isolation::verify(platform::own_program(), *plugin.copy(), config_, messages_);
    print_line(problem.empty() ? "safe to reload" : "not safe to reload: " + problem);
    return problem.empty() ? Exit::done : Exit::failed;
  }

  std::vector<fs::path> folders() const {
    if (!fs::exists(target.manifest) && target.manifest == Target().manifest) return {"plugins"};
    manifest::Problems problems(target.manifest);
    return manifest::read_manifest(target.manifest, problems).plugin_dirs;
  }

  std::vector<fs::path> files() const {
    if (fs::is_directory(path_)) return loader::plugins_in(path_);
    if (fs::exists(path_)) return {path_};
    if (!path_.empty()) return {loader::find_plugin(path_, {}, folders())};
    std::vector<fs::path> searched = folders();
    searched.push_back(loader::bundled_plugin_dir());
    std::vector<fs::path> all;
    for (const fs::path& folder : searched)
      std::ranges::copy(loader::plugins_in(folder), std::back_inserter(all));
    return all;
  }

  std::string path_;
  std::string config_ = "{}";
  std::vector<std::string> messages_;
  bool json_ = false;
  bool verify_ = false;
};

}  // namespace

CommandPtr plugins_command() {
  return std::make_unique<Plugins>();
}

}  // namespace plugbay::cli
