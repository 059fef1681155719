// The coroutine style.
#include <plugbay/plugin.hpp>
#include <string>

struct Worker {
  static constexpr auto metadata = R"({
    "description": "Reports each task on out. After the last, it asks the manager for its status.",
    "role": "worker",
    "ports": {"outputs": ["out"]}})";

  plugbay::Task<> run(plugbay::Context& ctx) {
    while (!ctx.is_stopped()) {
      const auto task = co_await ctx.receive();
      ctx.reply_or_emit(task, "out", ctx.name() + " did " + std::string(task.text()));
      if (task.name() != "last") continue;

      const auto status = co_await ctx.ask("role:manager", "status");
      ctx.emit("out", ctx.name() + " heard the manager's status: " + std::string(status.text()));
      ctx.send("role:manager", plugbay::Payload::event("finished"));
    }
  }
};
PLUGBAY_AGENT(Worker, "team-worker", "1.0.0")
