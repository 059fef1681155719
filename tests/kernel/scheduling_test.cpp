#include <algorithm>
#include <atomic>

#include "kernel/mailbox.hpp"
#include "support/harness.hpp"

using namespace plugbay;
using namespace plugbay::test;

TEST_CASE("higher priority goes first, and order holds within one") {
  Notes notes;
  Builder builder = quiet().agent("a", notes.collector());
  builder.send("a", "low", {.priority = Priority::low})
      .send("a", "n1")
      .send("a", "high", {.priority = Priority::high});
  builder.send("a", "n2").send("a", "urgent", {.priority = Priority::urgent});
  CHECK(builder.build().run_until_complete(patience).ok());
  CHECK(notes.all() == Strings{"urgent", "high", "n1", "n2", "low"});
}

TEST_CASE("no priority is passed over more than 64 times in a row") {
  kernel::Mailbox mailbox;
  for (std::int32_t priority = PLUGBAY_LOW; priority <= PLUGBAY_URGENT; ++priority) {
    plugbay_message fields = kernel::draft(PLUGBAY_MAIL, {}, "from", "to");
    fields.priority = priority;
    for (int i = 0; i < 2000; ++i) mailbox.push(kernel::Message::make(fields));
  }
  std::array<int, 4> passed_over{};
  int longest = 0;
  for (int i = 0; i < 2000; ++i) {
    const auto taken = static_cast<std::size_t>(mailbox.pop()->priority - PLUGBAY_LOW);
    for (int& count : passed_over) ++count;
    passed_over.at(taken) = 0;
    longest = std::max(longest, std::ranges::max(passed_over));
  }
  CHECK(longest == 64);
}

TEST_CASE("a flood of urgent mail starves neither low mail nor another agent") {
  std::atomic<bool> served_low = false;
  Builder builder = quiet().threads(1).plugin("echo", "echo");
  builder.agent("busy", handler([&](Context& ctx, const Message& msg) {
                  if (msg.priority() == Priority::low) served_low = true;
                  if (msg.text() == "flood" && !ctx.is_stopped())
                    ctx.send("busy", msg, {.priority = Priority::urgent});
                }));
  Runtime runtime = started(builder.send("busy", "flood").send("busy", "flood"));
  runtime.send("busy", "x", {.priority = Priority::low});
  CHECK(eventually([&] { return served_low.load(); }));
  CHECK(runtime.ask("echo", "ping").text() == "ping");
  runtime.stop_all(1ms);
}

TEST_CASE("a stuck handler strands nobody, even on one thread") {
  Gate gate;
  Notes notes;
  Builder builder = quiet().threads(1).agent("behind", notes.collector());
  builder.agent("stuck", handler([&](Context& ctx, const Message&) {
                  ctx.send("behind", "queued on the stuck lane");
                  gate.pass();
                }));
  Runtime runtime = started(builder.send("stuck", "go"));
  CHECK(eventually([&] { return notes.size() == 1; }));
  gate.open();
}

TEST_CASE("blocking agents run side by side, off the lanes") {
  struct Blocker {
    Gate* gate;
    void on_message(Context&, const Message&) const { gate->pass(); }
  };
  static constexpr int count = 100;
  Gate gate;
  auto make = [&gate] { return Blocker{&gate}; };
  auto definition =
      std::make_shared<detail::Definition<Blocker, decltype(make)>>("blocker", "1", make);
  definition->flags |= PLUGBAY_BLOCKS;
  Runtime runtime = started(
      quiet().threads(1).agent("b", definition, {.replicas = count}).send("broadcast", "go"));
  CHECK(gate.reached(count));
  gate.open();
}

TEST_CASE("max_concurrent_tasks bounds the tasks in flight") {
  std::mutex mutex;
  std::vector<Deferred> held;
  Builder builder =
      quiet().max_concurrent_tasks(3).agent("a", handler([&](Context& ctx, const Message& msg) {
                                              const std::lock_guard lock(mutex);
                                              held.push_back(ctx.defer(msg));
                                            }));
  for (int i = 0; i < 5; ++i) builder.send("a", "x");
  Runtime runtime = started(builder);
  REQUIRE(eventually([&] { return status_of(runtime, "a").active == 3; }));
  CHECK_FALSE(runtime.wait_until_idle(50ms));
  CHECK(status_of(runtime, "a").active == 3);
  CHECK(eventually([&] {
    std::unique_lock lock(mutex);
    for (Deferred& task : std::exchange(held, {})) task.reply();
    lock.unlock();
    return status_of(runtime, "a").handled == 5;
  }));
}

TEST_CASE("a task that a coroutine defers stays in flight") {
  std::mutex mutex;
  std::vector<Deferred> held;
  Runtime runtime =
      started(quiet().send("a", "x").agent("a", coroutine([&](Context& ctx) -> Task<> {
                                             while (true) {
                                               const Message msg = co_await ctx.receive();
                                               const std::lock_guard lock(mutex);
                                               held.push_back(ctx.defer(msg));
                                             }
                                           })));
  REQUIRE(eventually([&] { return status_of(runtime, "a").active == 1; }));
  CHECK_FALSE(runtime.wait_until_idle(30ms));
  CHECK(eventually([&] {
    const std::lock_guard lock(mutex);
    for (Deferred& task : held) task.reply();
    return !held.empty();
  }));
  CHECK(runtime.wait_until_idle(patience));
  CHECK(status_of(runtime, "a").handled == 1);
}

TEST_CASE("a task's own timeout ends it in the mailbox, and the default timeout in flight") {
  Builder builder = quiet().timeout(20ms).agent("a", coroutine([](Context& ctx) -> Task<> {
                                                  while (true) {
                                                    const Message msg = co_await ctx.receive();
                                                    if (msg.text() == "slow")
                                                      co_await ctx.sleep(1h);
                                                  }
                                                }));
  Runtime runtime =
      builder.send("a", "slow").send("a", "stale", {.timeout = 1ms}).send("a", "patient").build();
  CHECK(runtime.run_until_complete(patience).ok());
  CHECK(status_of(runtime, "a").dead_letters == 2);
  CHECK(status_of(runtime, "a").handled == 1);
}

TEST_CASE(
    "a one-shot timer keeps the host busy and starts a trace; a periodic one does not keep it") {
  Notes notes;
  Id first_trace;
  Builder builder =
      quiet().agent("a", handler([&](Context& ctx, const Message& msg) {
                      if (msg.is_timer())
                        return notes.add(std::string(msg.name()) +
                                         (msg.trace() == first_trace ? " old" : " new"));
                      first_trace = msg.trace();
                      ctx.every(1h, "hourly");
                      ctx.after(1h, "once");
                      ctx.after(10ms, "once");
                      ctx.after(1ms, "cancelled");
                      std::this_thread::sleep_for(
                          5ms);  // the tick may be in the mailbox by now; it must not matter
                      ctx.cancel_timer("cancelled");
                    }));
  CHECK(builder.send("a", "go").build().run_until_complete(patience).ok());
  CHECK(notes.all() == Strings{"once new"});
}

TEST_CASE("ticks do not pile up behind a pause") {
  Runtime runtime = started(
      quiet().agent("a", scripted({.start = [](Context& ctx) { ctx.every(1ms, "tick"); }})));
  runtime.pause("a");
  CHECK(eventually([&] { return status_of(runtime, "a").queued == 1; }));
  CHECK_FALSE(runtime.wait_until_idle(30ms));
  CHECK(status_of(runtime, "a").queued == 1);
  CHECK(runtime.stop_all().dead_letters == 0);
}
