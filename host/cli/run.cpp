#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/input_feeder.hpp"
#include "cli/output.hpp"
#include "control/server.hpp"
#include "platform/process.hpp"
#include "runtime/builder.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay::cli {
namespace {

// Passes the first signal on to a runtime, for as long as there is one.
class SignalLink {
 public:
  SignalLink(Runtime& runtime, Duration drain) : shared_(std::make_shared<Shared>()) {
    shared_->runtime = &runtime;
    platform::on_termination_signal([shared = shared_, drain] {
      const std::lock_guard lock(shared->mutex);
      if (shared->runtime == nullptr) return;
      shared->runtime->request_stop(drain);
      say("stopping within " + text::duration_text(drain) + "; a second signal exits at once");
    });
  }
  ~SignalLink() {
    const std::lock_guard lock(shared_->mutex);
    shared_->runtime = nullptr;
  }

 private:
  struct Shared {
    std::mutex mutex;
    Runtime* runtime = nullptr;
  };

  std::shared_ptr<Shared> shared_;
};

class Run final : public Command {
 public:
  Help help() const override {
    return {"run",
            "Run a manifest until a signal, `stop`, or every agent has finished",
            {"plugbay run team.yaml", "plugbay run hello.yaml --until-idle --timeout 5s",
             "plugbay run word-count.yaml --stdin split < book.txt"}};
  }

  void declare(Syntax& syntax) override {
    syntax.optional_argument("MANIFEST", target.manifest, "The manifest to run");
    syntax.flag("--until-idle", until_idle_, "End once no message, request or timer is pending");
    syntax.duration("--timeout", timeout_, "Fail if it is still running after this long");
    syntax.option("--stdin", "TO", input_to_,
                  "Send each line of standard input to TO, and end once that is done");
    syntax.count("--threads", threads_, 1024, "Threads for agents (default: one for each core)");
    syntax.duration("--drain", drain_,
                    "How long agents get to finish after a signal (default: 10s)");
    syntax.flag("--fresh", fresh_, "Start a new run, keeping the old journal");
    syntax.flag("-v,--verbose", verbose_, "Show plugins' debug lines too");
  }

  Exit run() override {
    Runtime runtime = Builder(target.manifest)
                          .state_dir(target.state_dir())
                          .threads(threads_)
                          .log(standard_error_log(verbose_ ? Level::debug : Level::info))
                          .build();
    check_input_address(runtime);
    const SignalLink signals(runtime, drain_);
    control::Server server(runtime);
    Outcome outcome = run_to_end(runtime);
    server.close();
    runtime.close();

    for (const std::string& problem : outcome.problems) say(problem);
    if (outcome.dead_letters > 0) {
      say(fmt::format("this run left {}; `plugbay dead-letters` lists them",
                      text::counted(outcome.dead_letters, "dead letter")));
    }
    server.answer_stop_requests(outcome);
    if (outcome.left_threads) platform::exit_now(static_cast<int>(Exit::failed));
    return outcome.ok() ? Exit::done : Exit::failed;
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
    RunOptions options{.timeout = timeout_};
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
  bool fresh_ = false;
  bool verbose_ = false;
  Duration timeout_ = Duration::zero();
  Duration drain_ = default_drain;
  std::string input_to_;
  std::size_t threads_ = 0;
};

}  // namespace

CommandPtr run_command() {
  return std::make_unique<Run>();
}

}  // namespace plugbay::cli
