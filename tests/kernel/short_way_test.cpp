// What must hold although the bus remembers routes, reuses clock readings and skips checks.
#include <atomic>
#include <set>

#include "kernel/ids.hpp"
#include "kernel/lane_clock.hpp"
#include "support/harness.hpp"

using namespace plugbay;
using namespace plugbay::test;

namespace {

// Sends three times, so that the last goes by a route that it has kept, and says how that went.
auto repeater() {
  return handler([](Context& ctx, const Message& msg) {
    Status status = Status::ok;
    for (int i = 0; i < 3; ++i) status = ctx.try_send(msg.text(), "x");
    ctx.reply(msg, name_of(status));
  });
}

}  // namespace

TEST_CASE("a kept route follows subscriptions and the end of its receivers") {
  Builder builder = quiet().agent("sender", repeater());
  builder.agent("member", handler([](Context& ctx, const Message& msg) {
                  if (msg.text() == "join") ctx.subscribe("news");
                  if (msg.text() == "leave") ctx.unsubscribe("news");
                  if (msg.is_request()) ctx.reply(msg);
                }));
  Runtime runtime = started(builder);
  const auto delivered = [&](std::string_view address) {
    const std::uint64_t before = status_of(runtime, "member").accepted;
    CHECK(runtime.ask("sender", address).text() == "ok");
    return status_of(runtime, "member").accepted - before;
  };
  for (int round = 0; round < 3; ++round) {
    CHECK(delivered("topic:news") == 0);
    runtime.ask("member", "join");
    CHECK(delivered("topic:news") == 3);
    runtime.ask("member", "leave");
  }
  CHECK(delivered("member") == 3);
  runtime.stop("member");
  CHECK(runtime.ask("sender", "member").text() == "stopped");
  CHECK(runtime.stop_all().dead_letters == 0);
}

TEST_CASE("bad mail is refused on a kept route too") {
  Strings said;
  Builder builder = quiet().agent("sink", scripted({})).send("a", "go");
  builder.agent("a", handler([&](Context& ctx, const Message&) {
                  for (const char* text : {"{}", "{}", "{"})
                    said.emplace_back(name_of(ctx.try_send("sink", Payload::json(text))));
                  said.emplace_back(name_of(ctx.try_send("sink", "x", {.metadata = "[]"})));
                  said.emplace_back(
                      name_of(ctx.try_send("sink", "x", {.priority = static_cast<Priority>(3)})));
                }));
  CHECK(builder.build().run_until_complete(patience).ok());
  CHECK(said == Strings{"ok", "ok", "invalid", "invalid", "invalid"});
}

TEST_CASE("a large payload counts once against its sender, however many wait for it") {
  static constexpr int subscribers = 20;
  int sent = 0;
  Builder builder = quiet().send("a", "go");
  builder.agent("a", handler([&](Context& ctx, const Message&) {
                  const std::string payload(4U << 20U, 'x');
                  while (ctx.try_send("broadcast", payload) == Status::ok) ++sent;
                }));
  Gate gate;
  builder.agent("b", handler([&](Context&, const Message&) { gate.pass(); }),
                {.replicas = subscribers});
  Runtime runtime = started(builder);
  REQUIRE(eventually([&] { return status_of(runtime, "a").handled == 1; }));
  // Two fill each mailbox, sixteen the outbox, and one may be in each handler.
  CHECK((sent == 18 || sent == 19));
  gate.open();
}

TEST_CASE("a plain handler's task can be seen and interrupted by others") {
  Gate gate;
  std::atomic<bool> was_interrupted = false;
  Builder builder = quiet().send("a", "quick").send("a", "slow").send("a", "quick");
  builder.agent("a", handler([&](Context& ctx, const Message& msg) {
                  if (msg.text() != "slow") return;
                  gate.pass();
                  was_interrupted = eventually([&] { return ctx.is_interrupted(); });
                }));
  Runtime runtime = started(builder);
  REQUIRE(gate.reached());
  const AgentStatus during = status_of(runtime, "a");
  CHECK(std::tuple(during.handled, during.active, during.queued) == std::tuple(1, 1, 2));
  gate.open();
  CHECK(runtime.interrupt("a") == 1);
  CHECK(runtime.wait_until_idle(patience));
  CHECK(was_interrupted);
  CHECK(status_of(runtime, "a").handled == 2);
  CHECK(status_of(runtime, "a").dead_letters == 1);
}

TEST_CASE("a lane's clock catches up at the next beat, however quick its work was") {
  kernel::LaneClock clock;
  clock.begin_work();
  for (int i = 0; i < 10'000; ++i) clock.now();
  const kernel::Time before = kernel::Clock::now();
  kernel::LaneClock::beat();
  CHECK(clock.now() >= before);
}

TEST_CASE("ids are unlike each other from their first digits, and have a UUID's form") {
  std::set<std::string> beginnings;
  for (int i = 0; i < 5000; ++i) {
    const std::string text = kernel::new_id().text();
    REQUIRE(text[14] == '4');
    REQUIRE(mentions("89ab", text.substr(19, 1)));
    beginnings.insert(text.substr(0, 8));
  }
  CHECK(beginnings.size() == 5000);
}
