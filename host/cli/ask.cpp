#include "cli/asking.hpp"

namespace plugbay::cli {
namespace {

class Ask final : public Command {
 public:
  Help help() const override {
    return {"ask",
            "Send a request, and print the reply",
            {"plugbay ask upper hello", "plugbay ask role:manager status --timeout 5s",
             "plugbay ask writer 'a poem' --stream"}};
  }

  void declare(Syntax& syntax) override {
    syntax.argument("TO", options_.to, "A name, role:NAME or tag:NAME");
    syntax.argument("TEXT", text_, "The payload");
    syntax.flag("--stream", stream_, "Print each part of the reply as it comes");
    options_.declare_delivery(syntax, "How long to wait (default: the agent's timeout, or 10min)");
    options_.declare_content(syntax);
  }

  Exit run() override {
    ask_and_print(target, options_, text_, stream_);
    return Exit::done;
  }

 private:
  MessageOptions options_;
  std::string text_;
  bool stream_ = false;
};

}  // namespace

CommandPtr ask_command() {
  return std::make_unique<Ask>();
}

}  // namespace plugbay::cli
