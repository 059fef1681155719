#include "cli/checked_manifest.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "text/text.hpp"

namespace plugbay::cli {
namespace {

class Check final : public Command {
 public:
  Help help() const override {
    return {"check",
            "Find the mistakes in a manifest, without starting anything",
            {"plugbay check", "plugbay check team.yaml"}};
  }

  void declare(Syntax& syntax) override {
    syntax.optional_argument("MANIFEST", target.manifest, "The manifest to check");
  }

  Exit run() override {
    const CheckedManifest checked(target.manifest);
    print_line(text::printable(target.manifest) + ": ok, " +
               text::counted(checked.plan.agents.size(), "agent"));
    return Exit::done;
  }
};

}  // namespace

CommandPtr check_command() {
  return std::make_unique<Check>();
}

}  // namespace plugbay::cli
