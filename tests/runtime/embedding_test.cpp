#include <plugbay/config.hpp>

#include "support/harness.hpp"

using namespace plugbay;
using namespace plugbay::test;

namespace {

struct Settings {
  int step = 1;
  std::string token;

  static void describe(Fields<Settings>& fields) {
    fields.optional("step", &Settings::step).min(1);
    fields.optional("token", &Settings::token).secret();
  }
};

struct Stepper {
  static constexpr auto metadata =
      R"({"role": "counter", "ports": {"inputs": ["reset"], "outputs": ["out", "spare"]},
    "capabilities": {"tags": ["own"], "streaming": true, "custom": {"unit": "steps"}}})";

  Config<Settings> config;
  int count = 0;

  void on_message(Context& ctx, const Message& msg) {
    ctx.reply_or_emit(msg, "out", std::to_string(count += config.step));
  }
};

}  // namespace

TEST_CASE("a program can mix its own agents with plugins, and read the event log") {
  Notes notes;
  Builder builder = quiet()
                        .plugin("upper", "upper", {.outputs = {{"out", {"mine"}}}})
                        .agent("mine", notes.collector());
  Runtime runtime = builder.send("upper", "first").build();
  CHECK(runtime.run_until_complete(patience).ok());
  CHECK(notes.all() == Strings{"FIRST"});
  CHECK(runtime.events().back().at("from_agent") == "upper");
}

TEST_CASE("an agent's metadata, config, ports and limits can be read back, without its secrets") {
  Builder builder = quiet().timeout(5s).max_concurrent_tasks(4).plugin("echo", "echo");
  builder.agent<Stepper>("s", {.config = R"({"step": 2, "token": "hunter2"})",
                               .tags = {"added"},
                               .outputs = {{"out", {"echo"}}},
                               .mailbox = {.capacity = 9}});
  const AgentInfo info = builder.build().info("s");
  CHECK(info.role == "counter");
  CHECK(to_text(info.config) == R"({"step":2,"token":"[secret]"})");
  CHECK(to_text(info.capabilities.at("tags")) == R"(["own","added"])");
  CHECK(info.capabilities.at("streaming") == true);
  CHECK(info.capabilities.at("tool_calling") == false);
  CHECK(info.capabilities.at("custom").at("unit") == "steps");
  CHECK(info.input_ports == Strings{"reset"});
  CHECK(info.outputs == kernel::Outputs{{"out", {"echo"}}, {"spare", {}}});
  CHECK(info.mailbox.capacity == 9);
  CHECK(info.max_concurrent_tasks == 4);
  CHECK(info.timeout == 5s);
}

TEST_CASE("build reports every mistake as a config error") {
  Builder builder =
      quiet().agent<Stepper>("s", {.config = R"({"step": 0})", .outputs = {{"otu", {"nobody"}}}});
  const Error error =
      failure_of([&] { builder.plugin("p", "absent").send("s/rest", "x").build(); });
  CHECK(error.kind() == ErrorKind::config);
  for (const char* part :
       {"\"step\" must be at least 1", "did you mean \"out\"", "no agent \"nobody\"",
        "\"absent\" not found", "did you mean \"reset\""}) {
    CHECK_MESSAGE(mentions(error.what(), part), error.what());
  }
}

TEST_CASE("events can be fed one at a time or from a channel") {
  Runtime runtime = started(quiet().agent<Stepper>("s", {.mailbox = {.capacity = 2}}));
  runtime.send("s", Payload::event("tick"));
  Channel channel(4);
  const std::jthread producer([&channel] {
    for (int i = 0; i < 1000; ++i) channel.push(Payload::event("tick"));
    channel.close();
  });
  CHECK(runtime.feed("s", channel) == 1000);
  CHECK(runtime.ask("s", "").text() == "1002");
  CHECK(runtime.stop_all().ok());
  CHECK(failure_of([&] { runtime.send("s", "x"); }).status() == Status::stopped);
}

TEST_CASE("a run that is past its deadline fails, and an interrupt lets one complete") {
  Builder builder = quiet().send("a", "x").agent("a", coroutine([](Context& ctx) -> Task<> {
                                                   const Message msg = co_await ctx.receive();
                                                   co_await ctx.sleep(1h);
                                                 }));
  CHECK(mentions(builder.build().run_until_complete(20ms).problems.at(0), "timed out"));

  Runtime runtime = started(builder);
  REQUIRE(eventually([&] { return runtime.interrupt("a") == 1; }));
  CHECK(runtime.run_until_complete(patience).ok());
}

TEST_CASE("a second runtime on the same state is refused until the first has gone") {
  const TemporaryFolder folder;
  const Builder builder = quiet().plugin("echo", "echo").state_dir(folder.path);
  {
    const Runtime first = builder.build();
    CHECK(mentions(failure_of([&] { builder.build(); }).what(), "already running"));
  }
  CHECK(failure_of([&] { builder.build(); }).status() == Status::ok);
}
