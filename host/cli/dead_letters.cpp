#include "journal/dead_letters.hpp"

#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/stored_log.hpp"
#include "control/client.hpp"
#include "journal/entry.hpp"
#include "runtime/state_folder.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay::cli {
namespace {

void print_as_json(const journal::DeadLetter& letter) {
  print_json(journal::to_json(letter));
}

void print_as_text(const journal::DeadLetter& letter) {
  print_line(text::printable(fmt::format(
      "{}  {}  {} -> {}: {}  ({}: {})", text::iso_time(letter.time),
      Id(letter.message.origin.trace).text().substr(0, 8), view(letter.message.from), letter.agent,
      journal::summary(letter.message), name_of(letter.status), letter.reason)));
}

class DeadLetters final : public Command {
 public:
  Help help() const override {
    return {"dead-letters",
            "List the messages that could not be handled, or send them again",
            {"plugbay dead-letters", "plugbay dead-letters --retry"}};
  }

  void declare(Syntax& syntax) override {
    syntax.flag("--json", json_, "Print one JSON object for each, with its whole payload");
    syntax.flag("--retry", retry_, "Send them again: now, or when the host next runs");
  }

  Exit run() override {
    target.reach = Target::Reach::one_node;
    const StoredLog log(target.state_dir(), StoredLog::Which::dead_letters);
    if (!retry_) {
      journal::each_dead_letter(*log.source, log.options, json_ ? print_as_json : print_as_text);
      return Exit::done;
    }
    if (log.options.live) {
      const control::Frame answer = control::Client(target.state_dir()).call("retry");
      say(answer.body);
      return answer.flag("complete") ? Exit::done : Exit::failed;
    }
    std::uint64_t count = 0;
    journal::each_dead_letter(*log.source, log.options,
                              [&count](const journal::DeadLetter& letter) {
                                count += journal::is_retriable(letter) ? 1 : 0;
                              });
    if (count > 0)
      platform::write_private_file(runtime::StatePaths{target.state_dir()}.retry_mark(), "");
    say(count > 0
            ? "the next `plugbay run` will send " + text::counted(count, "dead letter") + " again"
            : "there are no dead letters to send");
    return Exit::done;
  }

 private:
  bool json_ = false;
  bool retry_ = false;
};

}  // namespace

CommandPtr dead_letters_command() {
  return std::make_unique<DeadLetters>();
}

}  // namespace plugbay::cli
