#include <fmt/format.h>

#include "cli/input_lines.hpp"
#include "cli/message_options.hpp"
#include "cli/output.hpp"
#include "control/client.hpp"
#include "text/text.hpp"

namespace plugbay::cli {
namespace {

class Send final : public Command {
 public:
  Help help() const override {
    return {
        "send",
        "Send a message, and return once it is safe",
        {"plugbay send echo hello", "plugbay send topic:tasks '{\"id\": 7}' --json --priority high",
         "plugbay send split - < book.txt", "plugbay send broadcast --event shutdown"}};
  }

  void declare(Syntax& syntax) override {
    syntax.argument("TO", options_.to, "A name, topic:NAME, role:NAME, tag:NAME or broadcast");
    syntax.optional_argument("TEXT", text_, "The payload; - sends each line of standard input",
                             &has_text_);
    options_.declare_delivery(syntax, "Give up on the task if it is not done by then");
    options_.declare_content(syntax);
  }

  Exit run() override {
    if (!has_text_ && options_.event.empty())
      throw UsageError("TEXT is required; see `plugbay send --help`");
    const JsonObject header = options_.header();
    if (text_ == "-") return send_lines(header);
    options_.check(text_);
    control::Client(target.state_dir()).call("send", header, text_);
    return Exit::done;
  }

 private:
  Exit send_lines(const JsonObject& header) const {
    control::Client client(target.state_dir());
    InputLines input;
    std::int64_t accepted = 0;
    std::int64_t refused = 0;
    std::string why_refused;
    try {
      while (const std::optional<std::string> batch = input.next_batch()) {
        const control::Frame answer = client.call("send-lines", header, *batch);
        accepted += answer.number("accepted");
        refused += answer.number("refused");
        if (answer.flag("ended")) throw Error(Status::failed, answer.body);
        if (!answer.body.empty()) why_refused = answer.body;
      }
    } catch (const Error& error) {
      say(fmt::format("{}; {} lines were accepted, and nothing from line {} on is known to be",
                      error.what(), accepted, accepted + refused + 1));
      return Exit::failed;
    }
    if (refused == 0) return Exit::done;
    say(fmt::format("{} lines were accepted and {} refused: {}", accepted, refused, why_refused));
    return Exit::failed;
  }

  MessageOptions options_;
  std::string text_;
  bool has_text_ = false;
};

}  // namespace

CommandPtr send_command() {
  return std::make_unique<Send>();
}

}  // namespace plugbay::cli
