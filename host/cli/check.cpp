#include <fmt/format.h>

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
    std::map<std::string, std::vector<std::string>> placed;
    const CheckedManifest checked(target.manifest, [&placed](const manifest::Manifest& manifest) {
      if (manifest.node_names().empty()) return;
      for (const manifest::AgentEntry& agent : manifest.agents) {
        for (const manifest::Word& node : agent.nodes)
          placed["on " + node.text].push_back(agent.name.text);
        if (agent.nodes.empty() && agent.kind == kernel::Kind::agent)
          placed["with no node, which `run --node` refuses"].push_back(agent.name.text);
      }
    });
    print_line(text::printable(target.manifest) + ": ok, " +
               text::counted(checked.plan.agents.size(), "agent"));
    for (const auto& [where, names] : placed)
      print_line(text::printable(fmt::format("  {}: {}", where, fmt::join(names, ", "))));
    return Exit::done;
  }
};

}  // namespace

CommandPtr check_command() {
  return std::make_unique<Check>();
}

}  // namespace plugbay::cli
