#include <atomic>

#include "support/harness.hpp"

using namespace plugbay;
using namespace plugbay::test;

namespace {

constexpr int burst = 100'000;

struct OrderCheck {
  int last = -1;
  int disorder = 0;

  auto receiver() {
    return handler([this](Context&, const Message& msg) {
      const int number = std::stoi(std::string(msg.text()));
      if (number <= std::exchange(last, number)) ++disorder;
    });
  }
};

}  // namespace

TEST_CASE("under each overflow policy, sent = handled + refused + dropped, in order") {
  for (const Overflow overflow : {Overflow::block, Overflow::reject, Overflow::drop_oldest}) {
    OrderCheck order;
    std::uint64_t refused = 0;
    Builder builder =
        quiet().agent("slow", order.receiver(), {.mailbox = {.capacity = 8, .overflow = overflow}});
    builder.agent("source", handler([&](Context& ctx, const Message&) {
                    for (int i = 0; i < burst; ++i)
                      refused += ctx.try_send("slow", std::to_string(i)) == Status::full;
                  }));
    Runtime runtime = started(builder);
    runtime.pause("slow");
    runtime.send("source", "go");
    REQUIRE(eventually([&] { return status_of(runtime, "source").handled == 1; }));
    runtime.resume("slow");
    REQUIRE(runtime.wait_until_idle(patience));

    const AgentStatus slow = status_of(runtime, "slow");
    CHECK(slow.handled + slow.refused + slow.dead_letters == burst);
    CHECK(slow.refused == refused);
    CHECK(slow.handled == (overflow == Overflow::block ? burst : 8));
    CHECK(order.last == (overflow == Overflow::reject ? 7 : burst - 1));
    CHECK(order.disorder == 0);
  }
}

TEST_CASE("a sender gets no new mail until its outbox has drained") {
  Notes notes;
  Builder builder = quiet().agent("sink", notes.collector(), {.mailbox = {.capacity = 2}});
  Runtime runtime = started(builder.agent(
      "step", handler([](Context& ctx, const Message& msg) { ctx.send("sink", msg); })));
  runtime.pause("sink");
  for (int i = 0; i < 10; ++i) runtime.send("step", std::to_string(i));
  REQUIRE(eventually([&] { return status_of(runtime, "step").handled == 3; }));
  CHECK_FALSE(runtime.wait_until_idle(50ms));
  CHECK(status_of(runtime, "step").queued == 7);
  runtime.resume("sink");
  REQUIRE(runtime.wait_until_idle(patience));
  CHECK(notes.size() == 10);
}

TEST_CASE("a mailbox is bounded in bytes too") {
  Builder builder = quiet().agent("sink", scripted({}),
                                  {.mailbox = {.bytes = 1000, .overflow = Overflow::reject}});
  Runtime runtime = builder.build();
  runtime.send("sink", std::string(5000, 'x'));
  CHECK(failure_of([&] { runtime.send("sink", "x"); }).status() == Status::full);
}

TEST_CASE("past the outbox a send fails, and a coroutine that awaits room loses nothing") {
  constexpr int count = 140'000;
  OrderCheck order;
  std::atomic<int> first_failure = 0;
  Builder builder = quiet().agent("sink", order.receiver(), {.mailbox = {.capacity = 8}});
  builder.agent("source", coroutine([&](Context& ctx) -> Task<> {
                  const Message go = co_await ctx.receive();
                  for (int i = 0; i < count; ++i) {
                    while (ctx.try_send("sink", std::to_string(i)) == Status::full) {
                      first_failure = i;
                      co_await ctx.room();
                    }
                  }
                }));
  Runtime runtime = started(builder);
  runtime.pause("sink");
  runtime.send("source", "go");
  REQUIRE(eventually([&] { return first_failure > 0; }));
  CHECK(first_failure == kernel::limits::outbox_messages + 8);
  runtime.resume("sink");
  REQUIRE(runtime.wait_until_idle(patience));
  CHECK(status_of(runtime, "sink").handled == count);
  CHECK(order.disorder == 0);
}

TEST_CASE("agents that fill each other's mailboxes hear full, and never deadlock") {
  std::atomic<bool> heard_full = false;
  const auto doubler = [&](const char* other) {
    return handler([&heard_full, other](Context& ctx, const Message&) {
      for (int i = 0; i < 64 && !heard_full; ++i) {
        if (ctx.try_send(other, "x") == Status::full) heard_full = true;
      }
    });
  };
  const AgentOptions small{.mailbox = {.capacity = 4}};
  Runtime runtime = quiet()
                        .agent("a", doubler("b"), small)
                        .agent("b", doubler("a"), small)
                        .send("a", "x")
                        .build();
  CHECK(runtime.run_until_complete(patience).ok());
  CHECK(heard_full);
  for (const AgentStatus& agent : runtime.status()) CHECK(agent.handled == agent.accepted);
}

TEST_CASE("a request gets through to an agent that is held back by the asker's full mailbox") {
  Builder builder = quiet();
  builder.agent("asker", coroutine([](Context& ctx) -> Task<> {
                  const Message msg = co_await ctx.receive();
                  const Message flooded = co_await ctx.ask("flooder", "flood");
                  const Message answer = co_await ctx.ask("flooder", "again");
                  ctx.reply(msg, answer);
                }),
                {.mailbox = {.capacity = 2}});
  builder.agent("flooder", handler([](Context& ctx, const Message& msg) {
                  for (int i = 0; i < 10 && msg.text() == "flood"; ++i) ctx.send("asker", "x");
                  ctx.reply(msg, msg);
                }));
  CHECK(started(builder).ask("asker", "go", {.timeout = patience}).text() == "again");
}

TEST_CASE("a topic's subscriber that rejects gets a dead letter, and the others the message") {
  Notes notes;
  Builder builder = quiet().agent("roomy", notes.collector(), {.subscribe = {"t"}});
  builder.agent("tight", scripted({}),
                {.subscribe = {"t"}, .mailbox = {.capacity = 1, .overflow = Overflow::reject}});
  Runtime runtime = builder.send("topic:t", "1").send("topic:t", "2").build();
  CHECK(runtime.run_until_complete(patience).dead_letters == 1);
  CHECK(notes.all() == Strings{"1", "2"});
}
