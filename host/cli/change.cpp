// reload, rollback and apply, which print the same report.
#include <fmt/format.h>

#include <iostream>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "control/client.hpp"
#include "manifest/problems.hpp"
#include "platform/process.hpp"
#include "runtime/views.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay::cli {
namespace {

class Change : public Command {
 protected:
  void declare_options(Syntax& syntax) {
    syntax.duration("--timeout", options_.timeout,
                    "How long to wait for a trial, a start or a drain (default: 10s)");
    syntax.flag("--discard-state", options_.discard_state,
                "Start new instances without the old ones' state");
    syntax.flag("--json", json_, "Print {changes, held_ns}");
  }

  Exit call(std::string_view name, std::string_view manifest_file) const {
    const JsonObject arguments{{"to", name},
                               {"timeout", options_.timeout.count()},
                               {"discard_state", options_.discard_state},
                               {"dry_run", options_.dry_run},
                               {"rehearse", options_.rehearse},
                               {"accept_differences", options_.accept_differences},
                               {"rehearsed_build", options_.rehearsed_build},
                               {"probation", options_.probation.count()}};
    const control::Frame answer =
        control::Client(target.state_dir()).call(help().name, arguments, manifest_file);
    const Json lines = parse_json(answer.body);
    const Duration held(answer.number("held"));
    if (json_) {
      print_json(JsonObject{{"changes", lines}, {"held_ns", held.count()}});
      return Exit::done;
    }
    for (const Json& line : lines.as_array()) print_line(text::printable(line.as_string()));
    flush_output();
    if (lines.as_array().empty()) say("nothing has changed");
    if (held > Duration::zero()) say("mail waited " + text::duration_text(held));
    return Exit::done;
  }

  ChangeOptions options_;
  bool json_ = false;
};

constexpr const char* library_help =
    "An agent, or a plugin; all instances of its library move together";

class Reload final : public Change {
 public:
  Help help() const override {
    return {"reload",
            "Swap in a library's new build, keeping state and mail",
            {"plugbay reload counter", "plugbay reload planner --rehearse --probation 10m"}};
  }

  void declare(Syntax& syntax) override {
    syntax.argument("NAME", name_, library_help);
    syntax.flag("--rehearse", options_.rehearse,
                "First replay recent traffic against the new build");
    syntax.flag("-y,--yes", options_.accept_differences, "Go on even if the rehearsal differs");
    syntax.duration("--probation", options_.probation,
                    "Roll back if the new build fails within this time");
    declare_options(syntax);
  }

  Exit run() override {
    while (true) {
      try {
        return call(name_, {});
      } catch (const Error& error) {
        if (!options_.rehearse || error.status() != Status::cancelled) throw;
        if (!confirm(error.what())) return Exit::failed;
      }
    }
  }

 private:
  bool confirm(std::string_view differences) {
    const std::size_t line_end = differences.find('\n');
    print_line(differences.substr(line_end + 1));
    flush_output();
    std::string answer;
    if (platform::input_is_terminal()) {
      std::fputs("plugbay: reload with these differences? [y/N] ", stderr);
      std::getline(std::cin, answer);
    }
    options_.rehearsed_build = differences.substr(0, line_end);
    options_.accept_differences = text::lower(text::trimmed(answer)).starts_with('y');
    if (!options_.accept_differences)
      say("not reloaded, since the new build behaves differently; --yes accepts that");
    return options_.accept_differences;
  }

  std::string name_;
};

class Rollback final : public Change {
 public:
  Help help() const override {
    return {
        "rollback", "Go back to the build before the last reload", {"plugbay rollback counter"}};
  }

  void declare(Syntax& syntax) override {
    syntax.argument("NAME", name_, library_help);
    declare_options(syntax);
  }

  Exit run() override { return call(name_, {}); }

 private:
  std::string name_;
};

class Apply final : public Change {
 public:
  Help help() const override {
    return {"apply",
            "Bring a running host in line with its manifest",
            {"plugbay apply --dry-run", "plugbay apply -f team.yaml"}};
  }

  void declare(Syntax& syntax) override {
    syntax.flag("--dry-run", options_.dry_run, "Print the plan, and change nothing");
    declare_options(syntax);
  }

  Exit run() override {
    target.reach = Target::Reach::one_node;

    // Given only its state folder, the host is to read the manifest that it runs.
    const bool is_named = target.state_dir_option.empty() || target.manifest != Target().manifest;
    try {
      return call({}, is_named ? std::filesystem::absolute(target.manifest).string() : "");
    } catch (const Error& error) {
      if (error.status() == Status::bad_config) throw manifest::Mistakes(error.what());
      throw Error(error.status(), fmt::format("nothing was changed: {}", error.what()));
    }
  }
};

}  // namespace

CommandPtr reload_command() {
  return std::make_unique<Reload>();
}

CommandPtr rollback_command() {
  return std::make_unique<Rollback>();
}

CommandPtr apply_command() {
  return std::make_unique<Apply>();
}

}  // namespace plugbay::cli
