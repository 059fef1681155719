// Once told to go, sends 1 to `count`: on its port, or going round the topics t0, t1 and so on.
#include <string>
#include <vector>

#include "mail.hpp"
#include "scenario_config.hpp"

struct Sender {
  bench::ScenarioConfig config;

  plugbay::Task<> run(plugbay::Context& ctx) {
    std::vector<std::string> topics(config.topics);
    for (std::size_t index = 0; index < topics.size(); ++index)
      topics[index].append("t").append(std::to_string(index));
    std::string payload(config.bytes, 'x');

    co_await ctx.receive();
    for (bench::Value value = 1; value <= config.count; ++value) {
      bench::write_front(payload, value);
      if (topics.empty()) {
        ctx.emit("out", plugbay::Payload::binary(payload));
      } else {
        ctx.publish(topics[value % topics.size()], plugbay::Payload::binary(payload));
      }
      if (value % config.window == 0) co_await ctx.room();
    }
    co_await ctx.room();
  }
};
PLUGBAY_AGENT(Sender, "sender", "1.0.0")
