#include <cstdio>
#include <plugbay/lookup.hpp>

#include "cli/asking.hpp"
#include "cli/input_lines.hpp"
#include "cli/output.hpp"
#include "control/client.hpp"
#include "kernel/ids.hpp"
#include "platform/process.hpp"
#include "text/text.hpp"

namespace plugbay::cli {
namespace {

class Chat final : public Command {
 public:
  Help help() const override {
    return {"chat",
            "Talk with an agent, a line at a time",
            {"plugbay chat assistant", "plugbay chat assistant --session kitchen"}};
  }

  void declare(Syntax& syntax) override {
    syntax.argument("TO", options_.to, "A name, role:NAME or tag:NAME");
    syntax.option("--session", "NAME", options_.session,
                  "The conversation to continue (default: a new one)");
    options_.declare_delivery(syntax, "How long to wait for each answer");
  }

  Exit run() override {
    if (options_.session.empty()) options_.session = kernel::new_id().text();
    control::Client(target.state_dir()).call("status");
    if (is_typed_) say("session " + options_.session + "; end with Ctrl-D");
    Exit outcome = Exit::done;
    while (const std::optional<std::string> line = read_line("> ")) {
      if (text::trimmed(*line).empty()) continue;
      try {
        ask_and_print(target, options_, *line, true, [this](const Json& it) { decide(it); });
      } catch (const Error& error) {
        if (error.status() == Status::not_found || error.status() == Status::stopped) throw;
        flush_output();
        say(error.what());
        outcome = Exit::failed;
      }
      flush_output();
    }
    return outcome;
  }

 private:
  std::optional<std::string> read_line(const char* prompt) {
    if (is_typed_) std::fputs(prompt, stderr);
    if (next_ == lines_.size()) {
      lines_ = input_.next_batch().value_or("");
      next_ = 0;
    }
    if (lines_.empty()) return std::nullopt;
    const std::size_t start = std::exchange(next_, lines_.find('\n', next_) + 1);
    return lines_.substr(start, next_ - 1 - start);
  }

  // Only a person at a terminal may answer; a piped line was meant for the agent.
  void decide(const Json& approval) {
    if (!is_typed_) return tell_how_to_approve(approval);
    say(approval_text(approval));
    const std::string answer =
        text::lower(text::trimmed(read_line("approve? [y/N] ").value_or("")));
    try {
      control::Client(target.state_dir())
          .call("decide",
                {{"id", text_at(approval, "id")}, {"approve", answer == "y" || answer == "yes"}});
    } catch (const Error& decided_elsewhere) {
      say(decided_elsewhere.what());
    }
  }

  MessageOptions options_;
  InputLines input_;
  std::string lines_;
  std::size_t next_ = 0;
  bool is_typed_ = platform::input_is_terminal();
};

}  // namespace

CommandPtr chat_command() {
  return std::make_unique<Chat>();
}

}  // namespace plugbay::cli
