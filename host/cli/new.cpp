#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <fstream>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"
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

std::string read_template(const std::string& name) {
  const fs::path file = platform::executable_path().parent_path().parent_path() /
                        "share/plugbay/sdk/templates" / (name + ".in");
  std::optional<std::string> content = platform::read_file(file);
  if (!content) throw std::runtime_error("the template " + file.string() + " is missing");
  return std::move(*content);
}

class New final : public Command {
 public:
  Help help() const override {
    return {"new",
            "Make a plugin project, with a manifest and a test",
            {"plugbay new greeter", "plugbay new lookup --tool --lang c"}};
  }

  void declare(Syntax& syntax) override {
    syntax.argument("NAME", folder_, "The plugin, and the folder to make for it");
    syntax.choice("--lang", language_, {"cpp", "c"}, "The language (default: cpp)");
    syntax.flag("--tool", tool_, "A tool, not an agent");
  }

  Exit run() override {
    const fs::path folder = (fs::path(folder_) / "").parent_path();
    const std::string name = folder.filename().string();
    check_name(name);
    if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
      throw std::runtime_error(folder.string() + " exists already, and is left as it is");
    }
    const std::string kind = tool_ ? "tool" : "agent";
    const std::string source = name + "." + language_;
    const bool needs_json = tool_ && language_ == "cpp";
    const std::vector<std::pair<std::string, std::string>> words{
        {"@C_METADATA@\n", read_template(kind + ".c")},
        {"@NAME@", name},
        {"@TYPE@", type_name(name)},
        {"@SOURCE@", source},
        {"@JSON@", needs_json ? " JSON" : ""},
        {"@HEADER@", needs_json         ? "tool.hpp"
                     : language_ == "c" ? "abi.h"
                                        : "plugin.hpp"},
        {"@PAYLOAD@", tool_ ? "{name: world}" : "world"},
        {"@TRY@", tool_ ? "call " + name + R"( '{"name": "world"}')" : "ask " + name + " world"},
        {"@PROGRAMS@", platform::executable_path().parent_path().string()}};
    const std::vector<std::pair<std::string, std::string>> files{
        {language_ == "c" ? "plugin.c" : kind + ".cpp", source},
        {"CMakeLists.txt", "CMakeLists.txt"},
        {"plugbay.yaml", "plugbay.yaml"},
        {"test.yaml", "test.yaml"},
        {"README.md", "README.md"},
        {"gitignore", ".gitignore"}};

    fs::create_directories(folder / "plugins");
    for (const auto& [from, to] : files) {
      std::string content = read_template(from);
      for (const auto& [placeholder, word] : words) boost::replace_all(content, placeholder, word);
      if (!(std::ofstream(folder / to, std::ios::binary) << content << std::flush)) {
        throw std::runtime_error("cannot write " + (folder / to).string());
      }
    }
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
