// Parses the command line, and turns what a command throws into words and an exit code.
#include <CLI/CLI.hpp>
#include <plugbay/error.hpp>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/reference.hpp"
#include "isolation/child.hpp"
#include "isolation/packet.hpp"
#include "isolation/verify.hpp"
#include "loader/script.hpp"
#include "manifest/manifest.hpp"
#include "testing/test_process.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay::cli {
namespace {

constexpr std::array command_makers{
    run_command,  mcp_command,    check_command,        plugins_command,   graph_command,
    new_command,  dev_command,    ps_command,           top_command,       send_command,
    ask_command,  call_command,   chat_command,         approvals_command, approve_command,
    deny_command, cancel_command, pause_command,        resume_command,    interrupt_command,
    stop_command, reload_command, rollback_command,     apply_command,     move_command,
    log_command,  trace_command,  dead_letters_command, replay_command,    test_command};

CLI::App& add(CLI::App& app, Command& command) {
  const Command::Help help = command.help();
  CLI::App& subcommand = *app.add_subcommand(help.name, help.summary)->group("Commands");
  Syntax syntax(subcommand);
  command.declare(syntax);
  syntax.option("-f,--file", "MANIFEST", command.target.manifest,
                "The manifest (default: plugbay.yaml)");
  syntax.option("--state-dir", "DIR", command.target.state_dir_option,
                "The host's state (default: .plugbay/<manifest stem> beside the manifest)");
  syntax.option("--node", "NAME", command.target.node,
                "One node of the manifest: the one to run, or to talk to");
  std::string footer = "Examples:";
  for (const std::string& example : help.examples) footer += "\n  " + example;
  return *subcommand.footer(footer);
}

Parameter parameter_of(const CLI::Option& option) {
  Parameter parameter;
  parameter.help = option.get_description();
  for (const std::string& name : option.get_snames()) parameter.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) parameter.names.push_back("--" + name);
  parameter.is_required = option.get_required();
  parameter.is_list = option.get_expected_max() > 1;
  const std::string type = option.get_type_name();
  if (option.get_positional()) {
    parameter.placeholder = option.get_name();
  } else if (type.starts_with(":{")) {  // how CLI11 shows a choice
    parameter.placeholder = type.substr(1);
    parameter.choices = CLI::detail::split(type.substr(2, type.size() - 3), ',');
  } else if (option.get_expected_max() > 0) {
    parameter.placeholder = type;
  }
  return parameter;
}

Usage usage_of(const CLI::App& app) {
  Usage usage;
  usage.name = app.get_name();
  usage.summary = app.get_description();
  for (const CLI::Option* option : app.get_options())
    (option->get_positional() ? usage.arguments : usage.options).push_back(parameter_of(*option));
  return usage;
}

using Commands = std::vector<std::pair<CLI::App*, CommandPtr>>;

Reference reference_of(const CLI::App& app, const Commands& commands) {
  Reference reference{PLUGBAY_VERSION, usage_of(app), {}};
  for (const auto& [subcommand, command] : commands)
    reference.commands.emplace_back(usage_of(*subcommand)).examples = command->help().examples;
  return reference;
}

Exit perform(const std::function<Exit()>& run) {
  try {
    const Exit exit = run();
    flush_output();
    return exit;
  } catch (const UsageError& error) {
    complain(error.what());
    return Exit::bad_usage;
  } catch (const manifest::Mistakes& error) {
    list_mistakes(error.what());
    return Exit::bad_usage;
  } catch (const OutputClosed&) {
    return Exit::failed;
  } catch (const std::exception& error) {
    complain(error.what());
    return Exit::failed;
  }
}

Exit explain(const CLI::App& app, const CLI::ParseError& error, std::string_view first_word,
             const std::vector<std::string>& names) {
  if (error.get_exit_code() == 0) return static_cast<Exit>(app.exit(error));
  const auto chosen = app.get_subcommands();
  if (first_word.empty()) {
    std::fputs(app.help().c_str(), stderr);
  } else if (chosen.empty() && first_word.starts_with('-')) {
    say("the command comes first, as in `plugbay ps -f team.yaml`; see `plugbay --help`");
  } else if (chosen.empty()) {
    const std::string hint = text::suggestion(first_word, names);
    say("there is no command " + text::quoted(first_word) +
        (hint.empty() ? "; see `plugbay --help`" : hint));
  } else {
    say(std::string(error.what()) + "; see `plugbay " + chosen.front()->get_name() + " --help`");
  }
  return Exit::bad_usage;
}

}  // namespace

void Syntax::argument(const std::string& name, std::string& value, const std::string& help) {
  app_.add_option(name, value, help)->required()->type_name("");
}

void Syntax::arguments(const std::string& name, std::vector<std::string>& values,
                       const std::string& help) {
  app_.add_option(name, values, help)->required()->type_name("");
}

void Syntax::optional_argument(const std::string& name, std::string& value, const std::string& help,
                               bool* given) {
  const auto store = [&value, given](const std::string& typed) {
    value = typed;
    if (given != nullptr) *given = true;
  };
  app_.add_option_function<std::string>(name, store, help)->type_name("");
}

void Syntax::flag(const std::string& name, bool& value, const std::string& help) {
  app_.add_flag(name, value, help);
}

void Syntax::option(const std::string& name, const std::string& placeholder, std::string& value,
                    const std::string& help) {
  app_.add_option_function<std::string>(
          name, [&value](const std::string& typed) { value = typed; }, help)
      ->type_name(placeholder);
}

void Syntax::repeated_option(const std::string& name, const std::string& placeholder,
                             std::vector<std::string>& values, const std::string& help) {
  const auto add = [&values](const std::string& typed) { values.push_back(typed); };
  app_.add_option_function<std::string>(name, add, help)
      ->trigger_on_parse()
      ->type_name(placeholder);
}

void Syntax::duration(const std::string& name, Duration& value, const std::string& help) {
  const auto parse = [name, &value](const std::string& typed) {
    try {
      value = text::parse_duration(typed);
    } catch (const Error& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  app_.add_option_function<std::string>(name, parse, help)->type_name("TIME");
}

void Syntax::count(const std::string& name, std::size_t& value, std::size_t most,
                   const std::string& help) {
  app_.add_option(name, value, help)
      ->check(CLI::Range(std::size_t{1}, most).description(""))
      ->type_name("N");
}

void Syntax::choice(const std::string& name, std::string& value,
                    const std::vector<std::string>& choices, const std::string& help) {
  app_.add_option(name, value, help)
      ->transform(CLI::IsMember(choices, CLI::ignore_case))
      ->type_name("");
}

int run_program(int argc, char** argv) {
  const std::span arguments(argv, static_cast<std::size_t>(argc));
  if (arguments.size() == 2 + isolation::child_word_count &&
      arguments[1] == isolation::child_argument)
    isolation::run_child(arguments.subspan(2), loader::open_code);
  if (arguments.size() > 2 + loader::Code::word_count && arguments[1] == isolation::verify_argument)
    isolation::run_verification(arguments.subspan(2));
  if (argc > 4 && arguments[1] == testing::tests_argument)
    testing::run_tests_from(arguments.subspan(2));
  CLI::App app("Runs AI agents and tools as native plugins.", "plugbay");
  app.set_version_flag("--version", "plugbay " PLUGBAY_VERSION);
  app.require_subcommand(1);
  app.allow_windows_style_options(false);  // a path or a message may begin with a slash
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  Commands commands;
  std::vector<std::string> names;
  for (const auto make : command_makers) {
    CommandPtr command = make();
    CLI::App& subcommand = add(app, *command);
    names.push_back(subcommand.get_name());
    commands.emplace_back(&subcommand, std::move(command));
  }
  app.footer("`plugbay COMMAND --help` shows a command's options and examples.");
  if (argc > 1 && (arguments[1] == complete_argument || arguments[1] == man_page_argument)) {
    return static_cast<int>(perform([&] {
      const Reference reference = reference_of(app, commands);
      print(arguments[1] == man_page_argument
                ? man_page(reference)
                : completions(reference, {arguments.begin() + 2, arguments.end()}));
      return Exit::done;
    }));
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return static_cast<int>(explain(app, error, argc > 1 ? argv[1] : "", names));
  }
  const auto chosen =
      std::ranges::find_if(commands, [](const auto& entry) { return entry.first->parsed(); });
  return static_cast<int>(perform([&chosen] { return chosen->second->run(); }));
}

}  // namespace plugbay::cli
