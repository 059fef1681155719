// Tells the senders to go, and reports when every receiver's tally is in.
#include "mail.hpp"
#include "native/report.hpp"
#include "scenario_config.hpp"

struct Timekeeper {
  bench::ScenarioConfig config;

  plugbay::Task<> run(plugbay::Context& ctx) {
    co_await ctx.receive();  // the manifest's message, which waits until all have started
    bench::Report report;
    ctx.emit("out", "go");
    for (std::uint64_t heard = 0; heard < config.agents; ++heard) {
      const plugbay::Message tally = co_await ctx.receive();
      report.add(bench::read_front<bench::Tally>(tally.text()));
    }
    report.print();
    bench::end_run(ctx);
  }
};
PLUGBAY_AGENT(Timekeeper, "timekeeper", "1.0.0")
