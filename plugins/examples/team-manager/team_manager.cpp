// The handler style, with typed config.
#include <plugbay/config.hpp>
#include <string>

struct Settings {
  int tasks = 10;

  static void describe(plugbay::Fields<Settings>& fields) {
    fields.optional("tasks", &Settings::tasks, "How many tasks to publish").min(1).max(100'000);
  }
};

struct Manager {
  static constexpr auto metadata = R"({
    "description": "Publishes tasks, answers status, and shuts the team down when all are done.",
    "role": "manager"})";

  plugbay::Config<Settings> config;
  std::size_t workers = 0;
  std::size_t finished = 0;

  void on_start(plugbay::Context& ctx) {
    workers = ctx.find("role:worker").size();
    if (workers == 0)
      throw plugbay::Error(plugbay::Status::not_found, "no agent has the role worker");
    for (int task = 1; task <= config.tasks; ++task) {
      ctx.publish("tasks", "task " + std::to_string(task),
                  {.type = task == config.tasks ? "last" : "work"});
    }
  }

  void on_message(plugbay::Context& ctx, const plugbay::Message& msg) {
    if (msg.is_event("finished")) {
      if (++finished < workers) return;
      ctx.broadcast(plugbay::Payload::event(plugbay::shutdown_event));
      ctx.finish();
    } else if (msg.text() == "status") {
      ctx.reply(msg, std::to_string(config.tasks) + " tasks published to " +
                         std::to_string(workers) + " workers");
    } else {
      ctx.reply_error(msg, "I only answer \"status\"", plugbay::Status::invalid);
    }
  }
};
PLUGBAY_AGENT(Manager, "team-manager", "1.0.0")
