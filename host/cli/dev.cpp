#include <thread>

#include "cli/hosting.hpp"
#include "cli/output.hpp"
#include "cli/project.hpp"

namespace plugbay::cli {
namespace {

class Dev final : public Command {
 public:
  Help help() const override {
    return {"dev", "Run a plugin project, building on save and reloading", {"plugbay dev"}};
  }

  void declare(Syntax& syntax) override { hosting_.declare(syntax); }

  Exit run() override {
    Project project(target.manifest);
    project.build();
    return hosting_.host(target, [&project](Runtime& runtime) {
      std::jthread builder;
      const auto keep_building = [&project](const std::stop_token& stop) {
        const std::stop_callback on_stop(stop, [&project] { project.cancel(); });
        try {
          project.build_on_save();
        } catch (const std::exception& error) {
          say(std::string("no longer building: ") + error.what());
        }
      };
      return runtime.run({.watch = true, .on_started = [&] {
                            say("running; save a file to reload it, and Ctrl-C to stop");
                            builder = std::jthread(keep_building);
                          }});
    });
  }

 private:
  Hosting hosting_;
};

}  // namespace

CommandPtr dev_command() {
  return std::make_unique<Dev>();
}

}  // namespace plugbay::cli
