#include "common/text.hpp"
#include "common/tools.hpp"
#include "tools/exec/process.hpp"

namespace command {

struct Settings {
  std::vector<std::string> command;
  std::string folder = ".";
  plugbay::Named<std::string> environment;
  std::size_t max_arguments = 64;
  bool options = false;
  plugbay::Duration timeout = std::chrono::minutes(1);
  plugbay::Size max_output{1U << 20U};

  static void describe(plugbay::Fields<Settings>& fields) {
    fields.required("command", &Settings::command, "Its words, which no shell reads")
        .set("minItems", 1);
    fields.optional("folder", &Settings::folder, "Where it runs").path();
    fields.optional("environment", &Settings::environment, "Besides PATH, HOME, LANG and TZ");
    fields.optional("max_arguments", &Settings::max_arguments, "That a call may add");
    fields.optional("options", &Settings::options, "Whether those may begin with a dash");
    fields.optional("timeout", &Settings::timeout, "1min by default");
    fields.optional("max_output", &Settings::max_output, "1MiB by default");
  }

  void check(plugbay::Mistakes& mistakes) const { launch().check(mistakes); }
  process::Command launch() const { return {command, folder, environment}; }
};

struct Exec {
  static constexpr auto name = "exec";
  static constexpr auto description = "Runs a fixed command, and gives its output.";
  static constexpr bool approval = true;

  std::vector<std::string> arguments;
  std::string input;

  static void describe(plugbay::Fields<Exec>& fields) {
    fields.optional("arguments", &Exec::arguments, "Added to the command, each as one word");
    fields.optional("input", &Exec::input, "For its standard input");
  }
};

class Runner {
 public:
  static constexpr bool blocking = true;
  static std::string metadata() {
    return common::with_tools<Exec>(R"({
      "description": "Runs the command in its config, never by way of a shell.",
      "role": "tool", "effects": true, "ports": {"outputs": ["out"]}})");
  }

  plugbay::Config<Settings> config;

  void on_message(plugbay::Context& ctx, const plugbay::Message& call) const {
    const auto deadline = std::chrono::steady_clock::now() + config.timeout;
    const Exec asked = common::arguments_in<Exec>(call);
    const Ending ending = run(launch_for(asked), asked.input, [&](std::size_t output) {
      ctx.throw_if_interrupted();
      if (output > config.max_output.bytes)
        throw plugbay::Error(plugbay::Status::too_large, "the command wrote more than max_output");
      if (std::chrono::steady_clock::now() > deadline)
        throw plugbay::Error(plugbay::Status::timed_out, "the command ran past its timeout");
    });
    if (!ending.failure.empty()) {
      const std::string_view said =
          ending.errors.empty() ? common::head(ending.output, 2000) : ending.errors;
      throw std::runtime_error("the command " + ending.failure + ": " +
                               common::with_valid_utf8(common::trimmed(said)));
    }
    ctx.reply_or_emit(call, "out", ending.output);
  }

 private:
  process::Command launch_for(const Exec& asked) const {
    if (asked.arguments.size() > config.max_arguments)
      common::refuse("it takes at most " + std::to_string(config.max_arguments) + " arguments");
    process::Command launch = config.launch();
    for (const std::string& word : asked.arguments) {
      if (word.find('\0') != std::string::npos)
        common::refuse("an argument cannot hold a zero byte");
      if (word.starts_with('-') && !config.options)
        common::refuse(common::quoted(word) +
                       " begins with a dash, and its config allows no options");
      launch.words.push_back(word);
    }
    return launch;
  }
};

}  // namespace command

PLUGBAY_AGENT(command::Runner, "exec", "1.0.0")
