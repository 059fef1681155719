#include <fmt/format.h>

#include <thread>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/stored_log.hpp"
#include "control/client.hpp"
#include "journal/entry.hpp"
#include "kernel/address.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay::cli {
namespace {

constexpr std::chrono::milliseconds follow_poll{50};

class Log final : public Command {
 public:
  Help help() const override {
    return {"log",
            "Print the messages of the latest run, causes before effects",
            {"plugbay log -f hello.yaml", "plugbay log --agent worker --follow",
             "plugbay log --json --trace 3f2a91c0"}};
  }

  void declare(Syntax& syntax) override {
    syntax.flag("--json", json_, "Print one JSON object for each message, with its whole payload");
    syntax.option("--agent", "NAME", agent_, "Only what this agent sent or was sent");
    syntax.option("--trace", "ID", trace_text_, "Only this trace; the start of an id is enough");
    syntax.count("--run", run_, SIZE_MAX, "An earlier run (default: the latest)");
    syntax.flag("--follow", follow_, "Go on printing until the host ends");
  }

  Exit run() override {
    target.reach = Target::Reach::one_node;
    const StoredLog history(target.state_dir(), StoredLog::Which::history, run_);
    if (!trace_text_.empty()) trace_ = find_trace(history, trace_text_);
    journal::Reader reader(*history.source, history.options);
    try {
      // Asked first, so that what the host wrote last is still read.
      for (bool more = true; more;) {
        more = follow_ && control::host_is_running(target.state_dir());
        while (const auto record = reader.next()) {
          if (record->is<journal::Accepted>()) show(record->as<journal::Accepted>());
        }
        flush_output();
        if (more) std::this_thread::sleep_for(follow_poll);
      }
    } catch (const Error& error) {
      if (!follow_ || error.status() != Status::closed) throw;
    }
    return Exit::done;
  }

 private:
  void show(const journal::Accepted& record) const {
    const plugbay_message& message = record.message;
    const auto is_wanted = [this](std::string_view name) {
      return kernel::is_instance_of(name, agent_);
    };
    if (trace_ && Id(message.origin.trace) != trace_) return;
    if (!agent_.empty() && !is_wanted(view(message.from)) && !is_wanted(view(message.to)) &&
        std::ranges::none_of(record.receivers, is_wanted)) {
      return;
    }
    if (json_) return print_json(journal::to_json(message));
    print_line(fmt::format("{}  {}  {:7} {}: {}", text::iso_time(message.timestamp),
                           Id(message.origin.trace).text().substr(0, 8),
                           journal::type_name(message), journal::route(message),
                           journal::summary(message)));
  }

  bool json_ = false;
  bool follow_ = false;
  std::string agent_;
  std::string trace_text_;
  Id trace_;
  std::size_t run_ = 0;
};

}  // namespace

CommandPtr log_command() {
  return std::make_unique<Log>();
}

}  // namespace plugbay::cli
