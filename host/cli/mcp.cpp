#include "cli/hosting.hpp"
#include "platform/private_output.hpp"

namespace plugbay::cli {
namespace {

// The protocol is all in that plugin. This only lends it the standard streams.
constexpr auto server_plugin = "mcp-stdio";

class Mcp final : public Command {
 public:
  Help help() const override {
    return {"mcp",
            "Run a manifest, and serve what it exposes as MCP on stdio until input ends",
            {"plugbay mcp -f tools.yaml", "plugbay mcp --watch"}};
  }

  void declare(Syntax& syntax) override {
    syntax.optional_argument("MANIFEST", target.manifest, "The manifest to run");
    syntax.flag("--watch", watch_,
                "Reload libraries, apply the manifest and autoload as files change");
    hosting_.declare(syntax);
  }

  Exit run() override {
    platform::make_output_private();
    hosting_.added_service = server_plugin;
    return hosting_.host(target,
                         [this](Runtime& runtime) { return runtime.run({.watch = watch_}); });
  }

 private:
  bool watch_ = false;
  Hosting hosting_;
};

}  // namespace

CommandPtr mcp_command() {
  return std::make_unique<Mcp>();
}

}  // namespace plugbay::cli
