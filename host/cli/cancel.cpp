#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/stored_log.hpp"
#include "control/client.hpp"

namespace plugbay::cli {
namespace {

class Cancel final : public Command {
 public:
  Help help() const override {
    return {"cancel", "End a trace, in every agent", {"plugbay cancel 3f2a91c0"}};
  }

  void declare(Syntax& syntax) override {
    syntax.argument("ID", id_, "The id of a trace or of any message in it, or its start");
  }

  Exit run() override {
    control::Client host(target.state_dir());
    const Id trace = find_trace(StoredLog(target.state_dir(), StoredLog::Which::history), id_);
    const control::Frame answer =
        host.call("cancel", {{"high", static_cast<std::int64_t>(trace.high)},
                             {"low", static_cast<std::int64_t>(trace.low)}});
    if (answer.number("ended") == 0) say("no work of that trace was waiting or in flight");
    return Exit::done;
  }

 private:
  std::string id_;
};

}  // namespace

CommandPtr cancel_command() {
  return std::make_unique<Cancel>();
}

}  // namespace plugbay::cli
