#include "cli/command.hpp"
#include "control/client.hpp"

namespace plugbay::cli {
namespace {

class Move final : public Command {
 public:
  Help help() const override {
    return {"move",
            "Move a running agent to another node, with its state and mail",
            {"plugbay move worker.2 edge"}};
  }

  void declare(Syntax& syntax) override {
    syntax.argument("NAME", name_, "An agent, or one replica");
    syntax.argument("NODE", node_, "Where it is to run");
  }

  Exit run() override {
    control::Client(target.state_dir()).call("move", {{"to", name_}}, node_);
    return Exit::done;
  }

 private:
  std::string name_;
  std::string node_;
};

}  // namespace

CommandPtr move_command() {
  return std::make_unique<Move>();
}

}  // namespace plugbay::cli
