// pause, resume, interrupt and stop, which differ only in their words.
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "control/client.hpp"
#include "runtime/runtime.hpp"
#include "text/text.hpp"

namespace plugbay::cli {
namespace {

constexpr const char* name_help = "An agent, one replica, role:NAME or tag:NAME";

class LifecycleStep : public Command {
 public:
  explicit LifecycleStep(Help help) : help_(std::move(help)) {}

  Help help() const override { return help_; }

  void declare(Syntax& syntax) override {
    syntax.argument("NAME", name_, name_help);
    syntax.duration("--timeout", timeout_, "How long to wait for it (default: 10s)");
  }

  Exit run() override {
    const control::Frame answer = call(help_.name);
    if (answer.header.contains("tasks") && answer.number("tasks") == 0)
      say(text::quoted(name_) + " had no task in flight");
    return Exit::done;
  }

 protected:
  control::Frame call(std::string_view operation) const {
    return control::Client(target.state_dir())
        .call(operation, {{"to", name_}, {"timeout", timeout_.count()}});
  }

  Help help_;
  std::string name_;
  Duration timeout_ = default_drain;
};

class Stop final : public LifecycleStep {
 public:
  Stop()
      : LifecycleStep({"stop",
                       "Drain and stop an agent, or the whole host",
                       {"plugbay stop worker", "plugbay stop --timeout 1min"}}) {}

  void declare(Syntax& syntax) override {
    syntax.optional_argument("NAME", name_, std::string(name_help) + " (default: the host)",
                             &has_name_);
    syntax.duration("--timeout", timeout_,
                    "How long to let it drain (default: 10s, or the host's --drain)");
    timeout_ = Duration::zero();
  }

  Exit run() override {
    if (has_name_ && timeout_ == Duration::zero()) timeout_ = default_drain;
    if (!has_name_) target.reach = Target::Reach::one_node;
    call(has_name_ ? "stop" : "stop-host");
    return Exit::done;
  }

 private:
  bool has_name_ = false;
};

}  // namespace

CommandPtr pause_command() {
  return std::make_unique<LifecycleStep>(
      Command::Help{"pause",
                    "Pause an agent; its mail waits",
                    {"plugbay pause worker", "plugbay pause role:worker"}});
}

CommandPtr resume_command() {
  return std::make_unique<LifecycleStep>(
      Command::Help{"resume", "Resume a paused agent", {"plugbay resume worker"}});
}

CommandPtr interrupt_command() {
  return std::make_unique<LifecycleStep>(
      Command::Help{"interrupt",
                    "End an agent's current task, and keep the agent",
                    {"plugbay interrupt worker"}});
}

CommandPtr stop_command() {
  return std::make_unique<Stop>();
}

}  // namespace plugbay::cli
