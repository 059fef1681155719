// What each command is written against. Only app.cpp sees CLI11, which is slow to compile.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <plugbay/payload.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace plugbay::cli {

enum class Exit { done = 0, failed = 1, bad_usage = 2 };

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Which host or manifest a command is about.
struct Target {
  std::string manifest = "plugbay.yaml";
  std::string state_dir_option;
  std::string node;
  // Without --node, and with no plain host: any that runs here, the only one, or none.
  enum class Reach { any_node, one_node, no_node } reach = Reach::any_node;

  std::filesystem::path state_dir() const;
};

// Declares a command's arguments.
class Syntax {
 public:
  explicit Syntax(CLI::App& app) : app_(app) {}

  void argument(const std::string& name, std::string& value, const std::string& help);
  void arguments(const std::string& name, std::vector<std::string>& values,
                 const std::string& help);
  // `given` is set if the argument is.
  void optional_argument(const std::string& name, std::string& value, const std::string& help,
                         bool* given = nullptr);
  void flag(const std::string& name, bool& value, const std::string& help);
  void option(const std::string& name, const std::string& placeholder, std::string& value,
              const std::string& help);
  void repeated_option(const std::string& name, const std::string& placeholder,
                       std::vector<std::string>& values, const std::string& help);
  void duration(const std::string& name, Duration& value, const std::string& help);
  void count(const std::string& name, std::size_t& value, std::size_t most,
             const std::string& help);
  // In any letter case; `value` gets the spelling in `choices`.
  void choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
              const std::string& help);

 private:
  CLI::App& app_;
};

class Command {
 public:
  struct Help {
    std::string name;
    std::string summary;
    std::vector<std::string> examples;
  };

  virtual ~Command() = default;
  virtual Help help() const = 0;
  virtual void declare(Syntax&) {}
  virtual Exit run() = 0;

  Target target;
};

using CommandPtr = std::unique_ptr<Command>;

CommandPtr run_command();
CommandPtr mcp_command();
CommandPtr check_command();
CommandPtr plugins_command();
CommandPtr graph_command();
CommandPtr ps_command();
CommandPtr send_command();
CommandPtr ask_command();
CommandPtr call_command();
CommandPtr chat_command();
CommandPtr approvals_command();
CommandPtr approve_command();
CommandPtr deny_command();
CommandPtr cancel_command();
CommandPtr pause_command();
CommandPtr resume_command();
CommandPtr interrupt_command();
CommandPtr stop_command();
CommandPtr reload_command();
CommandPtr rollback_command();
CommandPtr apply_command();
CommandPtr move_command();
CommandPtr top_command();
CommandPtr new_command();
CommandPtr dev_command();
CommandPtr replay_command();
CommandPtr test_command();
CommandPtr log_command();
CommandPtr trace_command();
CommandPtr dead_letters_command();

int run_program(int argc, char** argv);

}  // namespace plugbay::cli
