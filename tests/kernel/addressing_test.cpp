#include <map>

#include "support/harness.hpp"

using namespace plugbay;
using namespace plugbay::test;

namespace {

auto names_itself() {
  return handler([](Context& ctx, const Message& msg) { ctx.reply(msg, ctx.name()); });
}

}  // namespace

TEST_CASE("an unknown target is a typed not-found error that suggests the name") {
  Runtime runtime = started(quiet().agent("worker", names_itself()));
  const Error error = failure_of([&] { runtime.send("wroker", "x"); });
  CHECK(error.status() == Status::not_found);
  CHECK(error.kind() == ErrorKind::bus);
  CHECK(mentions(error.what(), "did you mean \"worker\""));
  CHECK(failure_of([&] { runtime.ask("role:none", "x"); }).status() == Status::not_found);
  CHECK(runtime.events().empty());
}

TEST_CASE("a topic reaches every subscriber with one copy of the payload") {
  std::array<const char*, 3> seen{};
  std::vector<Message> kept;
  std::mutex mutex;
  Builder builder = quiet();
  for (std::size_t i = 0; i < seen.size(); ++i) {
    builder.agent("s" + std::to_string(i), handler([&, i](Context&, const Message& msg) {
                    const std::lock_guard lock(mutex);
                    seen.at(i) = kept.emplace_back(msg).text().data();
                  }),
                  {.subscribe = {"news"}});
  }
  Runtime runtime = builder.send("topic:news", "extra").send("topic:unread", "x").build();
  CHECK(runtime.run_until_complete(patience).ok());
  CHECK(kept.size() == 3);
  CHECK((seen[0] == seen[1] && seen[1] == seen[2]));
  CHECK(runtime.events().size() == 2);
}

TEST_CASE("a broadcast reaches every other agent, and no tool") {
  Notes notes;
  const auto note_name = handler([&](Context& ctx, const Message& msg) {
    if (msg.text() == "go") ctx.broadcast("all");
    if (msg.text() == "all") notes.add(ctx.name());
  });
  Builder builder = quiet()
                        .agent("a", note_name)
                        .agent("b", note_name)
                        .agent("t", note_name, {.kind = Kind::tool});
  CHECK(builder.send("a", "go").build().run_until_complete(patience).ok());
  CHECK(notes.all() == Strings{"b"});
}

TEST_CASE("a port leads to each of its addresses, and names the input port") {
  Notes notes;
  Builder builder = quiet();
  builder.agent("from", handler([](Context& ctx, const Message& msg) { ctx.emit("out", msg); }),
                {.outputs = {{"out", {"join/left", "join/right", "topic:a/b"}}}});
  builder.agent("join", handler([&](Context&, const Message& msg) {
                  notes.add(std::string(msg.to()) + "|" + std::string(msg.port()));
                }),
                {.subscribe = {"a/b"}});
  CHECK(builder.send("from", "x").build().run_until_complete(patience).ok());
  CHECK(notes.all() == Strings{"join|left", "join|right", "topic:a/b|"});
}

TEST_CASE("a name, role or tag reaches the least busy replica") {
  Gate gate;
  Runtime runtime = started(quiet().agent("w", handler([&](Context& ctx, const Message& msg) {
                                            if (msg.text() == "hold") gate.pass();
                                            ctx.reply(msg, ctx.name());
                                          }),
                                          {.role = "worker", .tags = {"fast"}, .replicas = 2}));
  runtime.send("w.1", "hold");
  runtime.send("w.1", "behind it");
  REQUIRE(gate.reached());
  for (const char* address : {"w", "role:worker", "tag:fast", "w"})
    CHECK(runtime.ask(address, "who").text() == "w.2");
  gate.open();
  runtime.stop("w.2");
  CHECK(runtime.ask("w", "who").text() == "w.1");
}

TEST_CASE("equally busy replicas take turns") {
  Runtime runtime = started(quiet().agent("w", names_itself(), {.replicas = 3}));
  std::map<std::string, int> answers;
  for (int i = 0; i < 9; ++i) {
    ++answers[std::string(runtime.ask("w", "who").text())];
    REQUIRE(runtime.wait_until_idle(patience));
  }
  CHECK(answers == std::map<std::string, int>{{"w.1", 3}, {"w.2", 3}, {"w.3", 3}});
}

TEST_CASE("replicas share a topic's messages, so more of them repeat no work") {
  Notes notes;
  Builder builder =
      quiet().agent("w", handler([&](Context& ctx, const Message&) { notes.add(ctx.name()); }),
                    {.subscribe = {"t"}, .replicas = 2});
  CHECK(
      builder.send("topic:t", "1").send("topic:t", "2").build().run_until_complete(patience).ok());
  CHECK(std::ranges::is_permutation(notes.all(), Strings{"w.1", "w.2"}));
}

TEST_CASE("each kind of content arrives as it was sent") {
  Runtime runtime = started(quiet().plugin("echo", "echo"));
  const std::string bytes("\0\xff\n", 3);
  CHECK(runtime.ask("echo", Payload::binary(bytes)).text() == bytes);
  CHECK(runtime.ask("echo", Payload::json(R"({"a": 0.10})")).text() == R"({"a": 0.10})");
  CHECK(runtime.ask("echo", Payload::event("ping", "detail")).is_event("ping"));
  CHECK(runtime.ask("echo", "x", {.type = "translate"}).name() == "translate");
  CHECK(runtime.events().front().at("payload") == "AP8K");
}

TEST_CASE("what is past a limit or malformed is refused before it is journaled") {
  Runtime runtime = started(quiet().plugin("echo", "echo"));
  const auto refusal = [&](const Payload& payload, const Options& options = {}) {
    return failure_of([&] { runtime.send("echo", payload, options); }).status();
  };
  CHECK(refusal(std::string((16U << 20U) + 1, 'x')) == Status::too_large);
  CHECK(refusal(Payload::json(std::string(65, '[') + std::string(65, ']'))) == Status::invalid);
  CHECK(refusal(Payload::json("{} x")) == Status::invalid);
  CHECK(refusal(Payload::json("1e400")) == Status::invalid);
  CHECK(refusal("x", {.metadata = "[]"}) == Status::invalid);
  CHECK(runtime.events().empty());
  CHECK(refusal(Payload::json(std::string(64, '[') + std::string(64, ']'))) == Status::ok);
  CHECK(runtime.ask("echo", std::string(16U << 20U, 'x')).text().size() == 16U << 20U);
}

TEST_CASE("a sender hears that its receiver has stopped, and a port makes a dead letter") {
  Notes notes;
  Runtime runtime = started(quiet()
                                .agent("gone", names_itself())
                                .agent("from", handler([&](Context& ctx, const Message&) {
                                         notes.add(name_of(ctx.try_send("gone", "direct")));
                                         ctx.emit("out", "wired");
                                       }),
                                       {.outputs = {{"out", {"gone"}}}}));
  runtime.stop("gone");
  runtime.send("from", "go");
  REQUIRE(runtime.wait_until_idle(patience));
  CHECK(notes.all() == Strings{"stopped"});
  CHECK(status_of(runtime, "gone").dead_letters == 1);
}
