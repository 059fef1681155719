// Adds its language and its count to each message.
#include <plugbay/plugin.hpp>
#include <string>

struct Stamp {
  long count = 0;

  void on_message(plugbay::Context& ctx, const plugbay::Message& msg) {
    ctx.reply_or_emit(msg, "out", std::string(msg.text()) + " cpp:" + std::to_string(++count));
  }

  std::string save() const { return std::to_string(count); }
  void restore(std::string_view state) { count = std::stol(std::string(state)); }
};
PLUGBAY_AGENT(Stamp, "stamp-cpp", "1.0.0")
