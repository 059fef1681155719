#include <plugbay/plugin.hpp>

struct Echo {
  static constexpr auto metadata = R"({
    "description": "Answers a request with what it was sent; otherwise emits that on out.",
    "ports": {"outputs": ["out"]}})";

  void on_message(plugbay::Context& ctx, const plugbay::Message& msg) {
    ctx.reply_or_emit(msg, "out", msg);
  }
};
PLUGBAY_AGENT(Echo, "echo", "1.0.0")
