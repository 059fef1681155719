#include "cli/asking.hpp"

namespace plugbay::cli {
namespace {

class Call final : public Command {
 public:
  Help help() const override {
    return {"call",
            "Call a tool, and print its result",
            {R"x(plugbay call calculator '{"expression": "2*(3+4)"}')x"}};
  }

  void declare(Syntax& syntax) override {
    syntax.argument("TOOL", options_.to, "Its name; NAME/TOOL for one of several in a plugin");
    syntax.optional_argument("JSON", arguments_, "The arguments (default: {})");
    options_.declare_delivery(syntax, "How long to wait (default: the tool's timeout, or 10min)");
  }

  Exit run() override {
    options_.json = true;
    ask_and_print(target, options_, arguments_, false);
    return Exit::done;
  }

 private:
  MessageOptions options_;
  std::string arguments_ = "{}";
};

}  // namespace

CommandPtr call_command() {
  return std::make_unique<Call>();
}

}  // namespace plugbay::cli
