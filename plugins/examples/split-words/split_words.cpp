#include <plugbay/plugin.hpp>
#include <string>

// It emits a line's words together: one message for each word would cost far more than counting it.
struct SplitWords {
  static constexpr auto metadata = R"({
    "description": "Emits the whitespace-separated words of a message on out, one to a line.",
    "ports": {"outputs": ["out"]}})";

  void on_message(plugbay::Context& ctx, const plugbay::Message& msg) {
    std::string words;
    words.reserve(msg.text().size());
    for (const char c : msg.text()) {
      const bool is_space = c == ' ' || (c >= '\t' && c <= '\r');
      if (!is_space) {
        words += c;
      } else if (!words.empty() && words.back() != '\n') {
        words += '\n';
      }
    }
    if (words.ends_with('\n')) words.pop_back();
    if (!words.empty() || msg.is_request()) ctx.reply_or_emit(msg, "out", words);
  }
};
PLUGBAY_AGENT(SplitWords, "split-words", "1.0.0")
