// Passes each value on, plus one.
#include "mail.hpp"

struct Relay {
  void on_message(plugbay::Context& ctx, const plugbay::Message& msg) {
    ctx.emit("out", bench::binary(bench::read_front(msg.text()) + 1));
  }
};
PLUGBAY_AGENT(Relay, "relay", "1.0.0")
