// Adds up what the senders send, and emits its tally when it has it all.
#include <optional>

#include "mail.hpp"
#include "native/report.hpp"
#include "scenario_config.hpp"

struct Receiver {
  bench::ScenarioConfig config;
  bench::Tally tally;
  std::optional<plugbay::Message> first_large;

  void on_message(plugbay::Context& ctx, const plugbay::Message& msg) {
    if (config.is_large() && !first_large) {
      first_large = msg;
      tally.address = reinterpret_cast<std::uintptr_t>(msg.text().data());
    }
    tally.add(bench::churn(bench::read_front(msg.text()), config.steps));
    if (tally.received == config.senders * config.count) ctx.emit("out", bench::binary(tally));
  }
};
PLUGBAY_AGENT(Receiver, "receiver", "1.0.0")
