// The member of a ring that starts the token, counts its laps and reports.
#include <optional>

#include "mail.hpp"
#include "native/report.hpp"
#include "scenario_config.hpp"

struct RingHead {
  bench::ScenarioConfig config;
  std::optional<bench::Report> report;
  bench::Tally laps;

  void on_message(plugbay::Context& ctx, const plugbay::Message& msg) {
    const bench::Value token = bench::read_front(msg.text());
    if (report) {
      laps.add(token);
    } else {
      report.emplace();
    }
    if (laps.received < config.count) {
      ctx.emit("out", bench::binary(token + 1));
      return;
    }
    report->add(laps);
    report->print();
    bench::end_run(ctx);
  }
};
PLUGBAY_AGENT(RingHead, "ring-head", "1.0.0")
