#include "cli/hosting.hpp"

#include <fmt/format.h>

#include "cli/output.hpp"
#include "control/server.hpp"
#include "kernel/last_words.hpp"
#include "platform/crash.hpp"
#include "platform/process.hpp"
#include "runtime/builder.hpp"
#include "runtime/state_folder.hpp"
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

}  // namespace

void Hosting::declare(Syntax& syntax) {
  syntax.count("--threads", threads, 1024, "Threads for agents (default: one for each core)");
  syntax.duration("--drain", drain,
                  "How long agents get to finish after a signal or `stop` (default: 10s)");
  syntax.flag("--fresh", fresh,
              "Start over, even if the last run did not finish; its journal is kept");
  syntax.choice("--log-format", log_format, {"text", "json"},
                "The form of the lines on standard error (default: text)");
  syntax.flag("-v,--verbose", verbose, "Show plugins' debug lines too");
}

Exit Hosting::host(Target target, const std::function<Outcome(Runtime&)>& run) const {
  platform::report_crashes(kernel::describe_current_call, runtime::copies_folder);
  const Level least = verbose ? Level::debug : Level::info;
  if (log_format == "json") speak_json();
  target.reach = Target::Reach::no_node;
  Builder builder(target.manifest);
  if (!target.node.empty()) builder.node(target.node);
  if (!added_service.empty()) builder.plugin(added_service, added_service, {.kind = Kind::service});
  Runtime runtime = builder.state_dir(target.state_dir())
                        .helper(platform::own_program())
                        .threads(threads)
                        .fresh(fresh)
                        .new_job(is_new_job)
                        .log(log_format == "json" ? json_log(least) : standard_error_log(least))
                        .build();
  platform::note_crashes_in(runtime.crash_notes(), kernel::blame_current_task);
  const SignalLink signals(runtime, drain);
  control::Server server(runtime, drain);
  Outcome outcome;
  try {
    outcome = run(runtime);
  } catch (...) {
    runtime.stop_all();  // so that clients who wait for the start hear of it
    throw;
  }
  server.close();
  runtime.close();

  for (const std::string& problem : outcome.problems) complain(problem);
  if (outcome.dead_letters > 0) {
    say(fmt::format("this run left {}; `plugbay dead-letters` lists them",
                    text::counted(outcome.dead_letters, "dead letter")));
  }
  if (outcome.set_aside > 0)
    say("the next `plugbay run` goes on with the " + text::counted(outcome.set_aside, "message") +
        " left");
  server.answer_stop_requests(outcome);
  if (outcome.left_threads) platform::exit_now(static_cast<int>(Exit::failed));
  return outcome.ok() ? Exit::done : Exit::failed;
}

}  // namespace plugbay::cli
