#include <atomic>
#include <future>

#include "support/harness.hpp"

using namespace plugbay;
using namespace plugbay::test;

namespace {

auto relay_to(const std::string& next) {
  return coroutine([next](Context& ctx) -> Task<> {
    while (true) {
      const Message msg = co_await ctx.receive();
      const Message answer = co_await ctx.ask(next, msg);
      ctx.reply(msg, answer);
    }
  });
}

// Keeps each request, and answers none.
auto hoarder(std::vector<Message>& kept) {
  return handler([&kept](Context& ctx, const Message& msg) {
    if (msg.is_request()) return kept.push_back(msg);
    for (const Message& request : std::exchange(kept, {})) ctx.reply(request, "late");
  });
}

}  // namespace

TEST_CASE("trace and parent ids flow through nested requests") {
  Runtime runtime = started(quiet().agent("relay", relay_to("echo")).plugin("echo", "echo"));
  runtime.ask("relay", "x");
  const std::vector<JsonObject> events = runtime.events();
  REQUIRE(events.size() == 4);
  CHECK(events[0].at("parent_message_id").is_null());
  CHECK(events[1].at("parent_message_id") == events[0].at("id"));
  CHECK(events[2].at("parent_message_id") == events[1].at("id"));
  CHECK(events[3].at("parent_message_id") == events[0].at("id"));
  for (const JsonObject& event : events) CHECK(event.at("trace_id") == events[0].at("trace_id"));
}

TEST_CASE("requests that time out end once, and their late replies are counted, not delivered") {
  constexpr std::uint64_t count = 100'000;
  std::vector<Message> kept;
  std::atomic<std::uint64_t> timed_out = 0;
  std::atomic<std::uint64_t> other = 0;
  Builder builder = quiet().agent("slow", hoarder(kept));
  builder.agent("asker",
                scripted({.message =
                              [](Context& ctx, const Message&) {
                                for (int i = 0; i < 1000; ++i)
                                  ctx.request("slow", "x", {.timeout = 100ms});
                              },
                          .reply =
                              [&](Context&, const Message& reply) {
                                ++(reply.status() == Status::timed_out ? timed_out : other);
                              }}));
  for (std::uint64_t i = 0; i < count / 1000; ++i) builder.send("asker", "go");
  Runtime runtime = started(builder);
  REQUIRE(runtime.wait_until_idle(patience));
  runtime.send("slow", "answer them now");
  REQUIRE(runtime.wait_until_idle(patience));

  const AgentStatus slow = status_of(runtime, "slow");
  CHECK(timed_out == count);
  CHECK(other == 0);
  CHECK(runtime.open_requests() == 0);
  CHECK(slow.late_replies > 0);
  CHECK(slow.late_replies + slow.dead_letters == count);
}

TEST_CASE("a second reply is not delivered") {
  Runtime runtime = started(quiet().agent("a", handler([](Context& ctx, const Message& msg) {
                                            ctx.reply(msg, "first");
                                            ctx.reply(msg, "second");
                                          })));
  CHECK(runtime.ask("a", "x").text() == "first");
  CHECK(status_of(runtime, "a").late_replies == 1);
}

TEST_CASE("a deadline and a cancellation follow the trace") {
  std::atomic<int> unwound = 0;
  Builder builder = quiet().agent("outer", relay_to("inner")).agent("inner", relay_to("leaf"));
  builder.agent("leaf", coroutine([&](Context& ctx) -> Task<> {
                  const Message msg = co_await ctx.receive();
                  const std::shared_ptr<void> on_unwind(nullptr, [&](void*) { ++unwound; });
                  co_await ctx.sleep(1h);
                }));
  Runtime runtime = started(builder);
  const auto leaf_is_busy = [&] { return status_of(runtime, "leaf").active == 1; };
  CHECK(failure_of([&] { runtime.ask("outer", "x", {}, {}, leaf_is_busy); }).status() ==
        Status::cancelled);
  CHECK(runtime.wait_until_idle(patience));
  CHECK(unwound == 1);
  CHECK(failure_of([&] { runtime.ask("outer", "x", {.timeout = 50ms}); }).status() ==
        Status::timed_out);
  CHECK(runtime.wait_until_idle(patience));
}

TEST_CASE("two agents that ask each other get a named error at once") {
  Runtime runtime = started(quiet().agent("a", relay_to("b")).agent("b", relay_to("a")));
  const Error error = failure_of([&] { runtime.ask("a", "x"); });
  CHECK(error.status() == Status::too_deep);
  CHECK(mentions(error.what(), "a -> b -> a"));
}

TEST_CASE("requests that nest without end stop at the limit") {
  struct Recursive {
    static Task<> on_message(Context& ctx, const Message& msg) {
      const Message answer = co_await ctx.ask(ctx.name() == "a" ? "b" : "a", msg);
      ctx.reply(msg, answer);
    }
  };
  Runtime runtime =
      started(quiet().max_concurrent_tasks(100).agent<Recursive>("a").agent<Recursive>("b"));
  const Error error = failure_of([&] { runtime.ask("a", "x"); });
  CHECK(error.status() == Status::too_deep);
  CHECK(mentions(error.what(), "32 nested requests"));
  CHECK(status_of(runtime, "a").accepted + status_of(runtime, "b").accepted == 32);
}

TEST_CASE("a reply passes a full mailbox, and waits for a paused agent") {
  Gate gate;
  Notes notes;
  Builder builder = quiet().agent("slow", handler([&](Context& ctx, const Message& msg) {
                                    gate.pass();
                                    ctx.reply(msg, "reply");
                                  }));
  builder.agent("asker",
                scripted({.message = [&](Context&, const Message&) { notes.add("mail"); },
                          .reply = [&](Context&, const Message& reply) { notes.add(reply.text()); },
                          .start = [](Context& ctx) { ctx.request("slow", "x"); }}),
                {.mailbox = {.capacity = 1, .overflow = Overflow::reject}});
  Runtime runtime = started(builder);
  runtime.pause("asker");
  runtime.send("asker", "fills it");
  gate.open();
  REQUIRE(eventually([&] { return runtime.open_requests() == 0; }));
  CHECK(notes.size() == 0);
  runtime.resume("asker");
  REQUIRE(runtime.wait_until_idle(patience));
  CHECK(notes.all() == Strings{"reply", "mail"});
}

TEST_CASE("a stream goes at its reader's pace, and ends when the reader leaves") {
  std::atomic<int> sent = 0;
  Runtime runtime = started(quiet().agent("source", coroutine([&](Context& ctx) -> Task<> {
                                            const Message msg = co_await ctx.receive();
                                            while (true) {
                                              ctx.reply_part(msg, std::to_string(sent++));
                                              co_await ctx.room();
                                            }
                                          })));
  int read = 0;
  const auto reader = [&](const Message& part) {
    CHECK(part.text() == std::to_string(read++));
    CHECK(sent <= 2 * read + 70);
    if (read == 500) throw Error(Status::cancelled, "enough");
  };
  CHECK(failure_of([&] { runtime.ask("source", "x", {}, reader); }).status() == Status::cancelled);
  CHECK(runtime.wait_until_idle(patience));
}

TEST_CASE("a request needs one receiver") {
  Runtime runtime = started(quiet().plugin("echo", "echo", {.subscribe = {"t"}}));
  CHECK(failure_of([&] { runtime.ask("topic:t", "x"); }).status() == Status::invalid);
}

TEST_CASE("an open request ends as stopped when its receiver does") {
  std::vector<Message> kept;
  Runtime runtime = started(quiet().agent("a", hoarder(kept)));
  auto pending = std::async([&] { return failure_of([&] { runtime.ask("a", "x"); }); });
  REQUIRE(eventually([&] { return status_of(runtime, "a").handled == 1; }));
  const Outcome outcome = runtime.stop_all(1ms);
  CHECK(pending.get().status() == Status::stopped);
  REQUIRE(outcome.problems.size() == 1);
  CHECK(mentions(outcome.problems[0], "\"a\" missed the deadline"));
}
