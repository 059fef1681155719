// From a thread of its own, sends its schedule and then 1 to `count`, each when it is due.
#include <thread>

#include "mail.hpp"
#include "native/clock.hpp"
#include "scenario_config.hpp"

struct Pacer {
  bench::ScenarioConfig config;
  std::jthread thread;

  void on_message(plugbay::Context& ctx, const plugbay::Message&) {
    thread = std::jthread([this, handle = ctx.handle()] { pace(handle); });
  }

  void pace(const plugbay::Handle& handle) const {
    const plugbay::Options options{.priority = config.senders > 0 ? plugbay::Priority::urgent
                                                                  : plugbay::Priority::normal};
    const bench::Schedule schedule{bench::now_ns(), config.rate};
    handle.send("probe/schedule", bench::binary(schedule), options);
    for (bench::Value value = 1; value <= config.count; ++value) {
      schedule.wait_for(value);
      handle.emit("out", bench::binary(value), options);
    }
  }
};
PLUGBAY_AGENT(Pacer, "pacer", "1.0.0")
