// Keeps its receiver's mailbox full, then ends the run when it is told to stop.
#include "mail.hpp"
#include "scenario_config.hpp"

struct Flooder {
  bench::ScenarioConfig config;
  bench::Value sent = 0;
  bool is_stopping = false;

  // It gets its own reminder only when its outbox is empty, which is the back-pressure.
  void on_message(plugbay::Context& ctx, const plugbay::Message& msg) {
    if (msg.is_event("stop")) {
      is_stopping = true;
    } else if (is_stopping) {
      bench::end_run(ctx);
    } else {
      for (std::uint64_t left = config.window; left > 0; --left)
        ctx.emit("out", bench::binary(++sent));
      ctx.send(ctx.name(), "again");
    }
  }
};
PLUGBAY_AGENT(Flooder, "flooder", "1.0.0")
