// Notes how long after its due time each paced message arrives, and works through a flood.
#include <vector>

#include "mail.hpp"
#include "native/report.hpp"
#include "scenario_config.hpp"

struct Probe {
  bench::ScenarioConfig config;
  bench::Schedule schedule;
  bench::Tally paced;
  std::vector<std::int64_t> latencies_ns;
  volatile bench::Value churned = 0;  // so that the work on the flood is not optimised away

  void on_init(plugbay::Context&) { latencies_ns.reserve(config.count); }

  void on_message(plugbay::Context& ctx, const plugbay::Message& msg) {
    if (msg.port() == "flood") {
      churned = bench::churn(bench::read_front(msg.text()), config.steps);
    } else if (msg.port() == "schedule") {
      schedule = bench::read_front<bench::Schedule>(msg.text());
    } else {
      const bench::Value value = bench::read_front(msg.text());
      latencies_ns.push_back(bench::now_ns() - schedule.due_ns(value));
      paced.add(value);
      if (paced.received == config.count) conclude(ctx);
    }
  }

  void conclude(plugbay::Context& ctx) const {
    bench::Report report;
    report.add(paced);
    report.print(latencies_ns);
    if (config.senders > 0) {
      ctx.send("flooder", plugbay::Payload::event("stop"));
    } else {
      bench::end_run(ctx);
    }
  }
};
PLUGBAY_AGENT(Probe, "probe", "1.0.0")
