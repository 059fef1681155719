#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <fstream>
#include <map>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "loader/installation.hpp"
#include "platform/files.hpp"
#include "platform/library_image.hpp"
#include "text/text.hpp"

namespace plugbay::cli {
namespace {

namespace fs = std::filesystem;

// The name becomes a type, a file, a CMake target and an agent.
void check_name(const std::string& name) {
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_';
  };
  if (name.empty() || name.size() > 60 || std::isalpha(static_cast<unsigned char>(name[0])) == 0 ||
      !std::ranges::all_of(name, is_allowed)) {
    throw UsageError(
        text::quoted(name) +
        " cannot name a plugin: begin with a letter, and use up to 60 letters, digits, - and _");
  }
  for (const char* taken :
       {"all", "broadcast", "clean", "external", "help", "install", "print", "test"}) {
    if (name == taken)
      throw UsageError(text::quoted(name) +
                       " is a name that Plugbay or CMake has a use for; choose another");
  }
}

std::string type_name(const std::string& name) {
  std::string type;
  bool begins_word = true;
  for (const unsigned char c : name) {
    if (std::isalnum(c) != 0) type += static_cast<char>(begins_word ? std::toupper(c) : c);
    begins_word = std::isalnum(c) == 0;
  }
  return type;
}

fs::path templates_dir() {
  return loader::sdk_dir() / "templates";
}

// Each folder of templates is a language.
std::vector<std::string> languages() {
  std::vector<std::string> names;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(templates_dir(), missing)) {
    if (fs::is_directory(entry.path() / "agent")) names.push_back(entry.path().filename().string());
  }
  std::ranges::sort(names);
  return names;
}

// By the paths that they are to have. A later layer's file replaces an earlier one's.
std::map<fs::path, std::string> read_templates(const std::string& language, const char* kind) {
  const fs::path own = templates_dir() / language;
  if (!fs::is_directory(own / kind))
    throw std::runtime_error("the templates in " + (own / kind).string() + " are missing");
  std::map<fs::path, std::string> files;
  for (const fs::path& layer : {templates_dir() / "common", own / "common", own / kind}) {
    std::error_code missing;
    for (const auto& entry : fs::recursive_directory_iterator(layer, missing)) {
      if (entry.path().extension() != ".in") continue;
      files[entry.path().lexically_relative(layer).replace_extension()] =
          platform::read_file(entry.path()).value_or("");
    }
  }
  return files;
}

class New final : public Command {
 public:
  Help help() const override {
    return {"new",
            "Make a plugin project, with a manifest and a test",
            {"plugbay new greeter", "plugbay new lookup --tool --lang python"}};
  }

  void declare(Syntax& syntax) override {
    syntax.argument("NAME", folder_, "The plugin, and the folder to make for it");
    syntax.choice("--lang", language_, languages(), "The language (default: cpp)");
    syntax.flag("--tool", tool_, "A tool, not an agent");
  }

  Exit run() override {
    const fs::path folder = (fs::path(folder_) / "").parent_path();
    const std::string name = folder.filename().string();
    check_name(name);
    if (language_ == "python" && !fs::exists(loader::child_library()))
      throw std::runtime_error("this build of Plugbay runs no Python plugins; they need Linux");
    if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
      throw std::runtime_error(folder.string() + " exists already, and is left as it is");
    }
    const std::vector<std::pair<std::string, std::string>> words{
        {"@NAME@", name},
        {"@IDENTIFIER@", boost::replace_all_copy(name, "-", "_")},
        {"@TYPE@", type_name(name)},
        {"@LIBRARY@", std::string(platform::library_suffix)},
        {"@PAYLOAD@", tool_ ? "{name: world}" : "world"},
        {"@TRY@", tool_ ? "call " + name + R"( '{"name": "world"}')" : "ask " + name + " world"},
        {"@PROGRAMS@", (loader::installation() / "bin").generic_string()},
        {"@SDK@", loader::sdk_dir().generic_string()}};
    const auto filled = [&words](std::string text) {
      for (const auto& [placeholder, word] : words) boost::replace_all(text, placeholder, word);
      return text;
    };
    for (const auto& [path, content] : read_templates(language_, tool_ ? "tool" : "agent")) {
      const fs::path file = folder / filled(path.string());
      fs::create_directories(file.parent_path());
      if (!(std::ofstream(file, std::ios::binary) << filled(content) << std::flush))
        throw std::runtime_error("cannot write " + file.string());
    }
    fs::create_directories(folder / "plugins");
    say(fmt::format("made {0}; next: cd {0} && plugbay dev", folder.string()));
    return Exit::done;
  }

 private:
  std::string folder_;
  std::string language_ = "cpp";
  bool tool_ = false;
};

}  // namespace

CommandPtr new_command() {
  return std::make_unique<New>();
}

}  // namespace plugbay::cli
