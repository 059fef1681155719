#include "cli/hosting.hpp"
#include "cli/input_feeder.hpp"

namespace plugbay::cli {
namespace {

class Run final : public Command {
 public:
  Help help() const override {
    return {"run",
            "Run a manifest until a signal, `stop`, or every agent has finished",
            {"plugbay run team.yaml --watch", "plugbay run hello.yaml --until-idle --timeout 5s",
             "plugbay run word-count.yaml --stdin split < book.txt"}};
  }

  void declare(Syntax& syntax) override {
    syntax.optional_argument("MANIFEST", target.manifest, "The manifest to run");
    syntax.flag("--until-idle", until_idle_, "End once no message, request or timer is pending");
    syntax.duration("--timeout", timeout_, "Fail if it is still running after this long");
    syntax.option("--stdin", "TO", input_to_,
                  "Send each line of standard input to TO, and end once that is done");
    syntax.flag("--watch", watch_,
                "Reload libraries, apply the manifest and autoload as files change");
    hosting_.declare(syntax);
  }

  Exit run() override {
    hosting_.is_new_job = !input_to_.empty();
    return hosting_.host(target, [this](Runtime& runtime) {
      check_input_address(runtime);
      return run_to_end(runtime);
    });
  }

 private:
  void check_input_address(const Runtime& runtime) const {
    try {
      if (!input_to_.empty()) runtime.check_address(input_to_);
    } catch (const Error& error) {
      throw UsageError(std::string("--stdin: ") + error.what());
    }
  }

  Outcome run_to_end(Runtime& runtime) const {
    std::optional<InputFeeder> feeder;
    RunOptions options{.timeout = timeout_, .watch = watch_};
    if (!input_to_.empty()) {
      options.until = Until::idle_unpaused;
      options.stop_on_failure = true;
      options.on_started = [&] { feeder.emplace(runtime, input_to_); };
    }
    if (until_idle_) options.until = Until::idle;
    Outcome outcome = runtime.run(options);
    if (std::string problem = feeder ? feeder->finish() : ""; !problem.empty())
      outcome.problems.push_back(std::move(problem));
    return outcome;
  }

  bool until_idle_ = false;
  bool watch_ = false;
  Duration timeout_ = Duration::zero();
  std::string input_to_;
  Hosting hosting_;
};

}  // namespace

CommandPtr run_command() {
  return std::make_unique<Run>();
}

}  // namespace plugbay::cli
