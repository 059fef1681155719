#include <plugbay/plugin.hpp>
#include <string>

struct Upper {
  static constexpr auto metadata = R"({
    "description": "Makes ASCII letters capitals. Answers a request; otherwise emits on out.",
    "ports": {"outputs": ["out"]},
    "capabilities": {"input_types": ["text"], "output_types": ["text"]}})";

  void on_message(plugbay::Context& ctx, const plugbay::Message& msg) {
    std::string text(msg.text());
    for (char& c : text) {
      if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
    }
    ctx.reply_or_emit(msg, "out", text);
  }
};
PLUGBAY_AGENT(Upper, "upper", "1.0.0")
