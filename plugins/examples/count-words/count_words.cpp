#include <algorithm>
#include <plugbay/plugin.hpp>
#include <string>

#include "tally.hpp"

struct CountWords {
  static constexpr auto metadata = R"({
    "description": "Counts words, given one to a line. As it stops, it emits COUNT WORD lines on out.",
    "ports": {"outputs": ["out"]}})";
  static constexpr std::size_t report_piece = 64U << 10U;
  static constexpr auto too_large = "too large";

  Tally tally;
  std::uint64_t words = 0;

  void on_message(plugbay::Context& ctx, const plugbay::Message& msg) {
    for (std::string_view rest = msg.text(); !rest.empty(); ++words) {
      const std::string_view word = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), word.size() + 1));
      try {
        tally.add(word);
      } catch (const std::exception& error) {
        // A report without these words would be wrong, so there must be none.
        ctx.abort(error.what());
        throw;
      }
    }
    if (msg.is_request()) ctx.reply(msg, std::to_string(words));
  }

  plugbay::Task<> on_stop(plugbay::Context& ctx) {
    if (!ctx.is_final_stop()) co_return;
    std::string lines;
    for (Totals totals = tally.totals(); totals.next();) {
      const std::string line = std::to_string(totals.count) + ' ' + totals.word;
      if (!lines.empty() && lines.size() + line.size() >= report_piece) {
        ctx.emit("out", std::exchange(lines, {}));
        co_await ctx.room();
      }
      lines += lines.empty() ? line : '\n' + line;
    }
    if (!lines.empty()) ctx.emit("out", lines);
  }

  // Past a size, it saves only that it cannot, and fails sooner than report wrong totals.
  std::string save() const {
    return std::to_string(words) + '\n' + tally.saved().value_or(too_large);
  }
  void restore(std::string_view state) {
    words = std::stoull(std::string(state.substr(0, state.find('\n'))));
    state.remove_prefix(state.find('\n') + 1);
    if (state == too_large)
      throw std::runtime_error("it had too many different words to save their counts");
    tally.restore(state);
  }

  std::string stats() const { return R"({"words": )" + std::to_string(words) + "}"; }
};
PLUGBAY_AGENT(CountWords, "count-words", "1.0.0")
