#include <atomic>

#include "support/harness.hpp"

using namespace plugbay;
using namespace plugbay::test;

namespace {

auto noting(Notes& notes, bool fails_to_start = false) {
  return scripted(
      {.message = [&notes](Context& ctx, const Message&) { notes.add("mail " + ctx.name()); },
       .start =
           [&notes, fails_to_start](Context& ctx) {
             if (fails_to_start) throw std::runtime_error("no port");
             notes.add("start " + ctx.name());
           },
       .stop =
           [&notes](Context& ctx) {
             notes.add((ctx.is_final_stop() ? "stop " : "unwind ") + ctx.name());
           }});
}

}  // namespace

TEST_CASE("the state machine refuses a step that is not in its table") {
  Runtime runtime = quiet().agent("a", scripted({})).build();
  CHECK(status_of(runtime, "a").state == State::uninitialized);
  CHECK(failure_of([&] { runtime.pause("a"); }).status() == Status::wrong_state);
  runtime.start();
  CHECK(failure_of([&] { runtime.resume("a"); }).status() == Status::wrong_state);
  runtime.pause("a");
  CHECK(status_of(runtime, "a").state == State::paused);
  CHECK(failure_of([&] { runtime.pause("a"); }).kind() == ErrorKind::agent);
  runtime.stop("a");
  CHECK(status_of(runtime, "a").state == State::shutdown);
  CHECK(failure_of([&] { runtime.resume("a"); }).status() == Status::wrong_state);
}

TEST_CASE("agents start in uses order and stop in reverse") {
  Notes notes;
  Builder builder =
      quiet().agent("top", noting(notes), {.uses = {"middle"}}).agent("base", noting(notes));
  // The port runs against the uses, which must win.
  builder.agent("middle", noting(notes), {.outputs = {{"out", {"top"}}}, .uses = {"base"}});
  CHECK(builder.build().run_until_complete(patience).ok());
  CHECK(notes.all() ==
        Strings{"start base", "start middle", "start top", "stop top", "stop middle", "stop base"});
}

TEST_CASE("a failed start unwinds those before it, and nothing is handled") {
  Notes notes;
  Builder builder = quiet().agent("a", noting(notes)).agent("b", noting(notes), {.uses = {"a"}});
  builder.agent("c", noting(notes, true), {.uses = {"b"}})
      .agent("d", noting(notes), {.uses = {"c"}});
  Runtime runtime = builder.send("a", "x").build();
  CHECK(std::string(failure_of([&] { runtime.start(); }).what()) ==
        "\"c\" failed to start: no port");
  CHECK(notes.all() == Strings{"start a", "start b", "unwind b", "unwind a"});
  for (const AgentStatus& agent : runtime.status()) CHECK(agent.state == State::shutdown);
}

TEST_CASE("what an agent sends as it stops is delivered, wired or merely seen before") {
  Notes notes;
  const auto reporter = [](bool by_port) {
    return scripted({.message = [](Context& ctx, const Message&) { ctx.send("sink", "seen"); },
                     .stop =
                         [by_port](Context& ctx) {
                           by_port ? ctx.emit("out", "wired") : ctx.send("sink", "named");
                         }});
  };
  Builder builder = quiet()
                        .agent("named", reporter(false))
                        .agent("wired", reporter(true), {.outputs = {{"out", {"sink"}}}});
  CHECK(builder.agent("sink", notes.collector())
            .send("named", "x")
            .build()
            .run_until_complete(patience)
            .dead_letters == 0);
  CHECK(notes.size() == 3);
}

TEST_CASE("the shutdown event queues behind earlier mail, and ends the run") {
  Notes notes;
  Builder builder =
      quiet().agent("a", noting(notes)).send("a", "x", {.priority = Priority::low}).send("a", "x");
  Runtime runtime = builder.send("broadcast", Payload::event(shutdown_event)).build();
  CHECK(runtime.run({.timeout = patience}).ok());
  CHECK(notes.all() == Strings{"start a", "mail a", "mail a", "stop a"});
  CHECK(status_of(runtime, "a").handled == 3);
}

TEST_CASE("mail held by a pause fails a run until idle, naming the agent") {
  Runtime runtime = started(quiet().agent("a", scripted({})));
  runtime.pause("a");
  runtime.send("a", "x");
  const Outcome outcome = runtime.run_until_complete(patience);
  CHECK(outcome.problems == Strings{"it cannot become idle: \"a\" is paused and holds 1 message"});
}

TEST_CASE("a pause that cannot take hold in time changes nothing") {
  Gate gate;
  Runtime runtime = started(
      quiet().agent("a", handler([&](Context&, const Message&) { gate.pass(); })).send("a", "x"));
  REQUIRE(gate.reached());
  CHECK(failure_of([&] { runtime.pause("a", 10ms); }).status() == Status::timed_out);
  gate.open();
  REQUIRE(runtime.wait_until_idle(patience));
  CHECK(status_of(runtime, "a").state == State::running);
}

TEST_CASE("a thread that outlives its instance, and the runtime, hears closed") {
  std::optional<Handle> handle;
  std::atomic<Status> last = Status::ok;
  std::jthread sender;
  {
    Builder builder =
        quiet().agent("a", scripted({.start = [&](Context& ctx) { handle = ctx.handle(); }}));
    Runtime runtime = started(builder.agent("sink", scripted({})));
    sender = std::jthread([&] {
      while (last != Status::closed) last = handle->try_send("sink", "x");
    });
    REQUIRE(eventually([&] { return status_of(runtime, "sink").handled > 100; }));
  }
  sender.join();
  CHECK(handle->try_send("sink", "x") == Status::closed);
  CHECK(handle->is_stopped());
}

TEST_CASE("init may not send") {
  struct Eager : Scripted {
    static void on_init(Context& ctx) { ctx.send("a", "x"); }
  };
  Runtime runtime = quiet().agent<Eager>("a").build();
  CHECK(failure_of([&] { runtime.start(); }).status() == Status::wrong_state);
}

TEST_CASE("a coroutine on_stop is waited for, and cut off at the deadline") {
  struct Lingering {
    Duration delay;
    static void on_message(Context&, const Message&) {}
    Task<> on_stop(Context& ctx) const {
      co_await ctx.sleep(delay);
      ctx.emit("out", "last words");
    }
  };
  for (const bool in_time : {true, false}) {
    Notes notes;
    Builder builder = quiet().agent("sink", notes.collector());
    builder.agent("a", [in_time] { return Lingering{in_time ? Duration(5ms) : 1h}; },
                  {.outputs = {{"out", {"sink"}}}});
    CHECK(started(builder).stop_all(in_time ? Duration(patience) : 1ms).ok() == in_time);
    CHECK(notes.size() == (in_time ? 1 : 0));
  }
}
