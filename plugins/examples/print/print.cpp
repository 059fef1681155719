#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <plugbay/plugin.hpp>
#include <string>
#include <system_error>

namespace {

// Shows control characters, where a terminal would obey them.
std::string inert(std::string_view text) {
  std::string shown;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    const bool is_c1 = byte == 0xc2 && i + 1 < text.size() && (text[i + 1] & 0xe0) == 0x80;
    if (is_c1) byte = static_cast<unsigned char>(text[++i]);
    if (is_c1 || byte == 0x7f || (byte < 0x20 && byte != '\n' && byte != '\t')) {
      shown += {'\\', 'x', "0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    } else {
      shown += text[i];
    }
  }
  return shown;
}

}  // namespace

struct Print {
  static constexpr auto metadata = R"({
    "description": "Writes each payload and a newline to standard output.",
    "effects": true,
    "ports": {"outputs": []}})";
  // A slow reader of the pipe must not hold up other agents.
  static constexpr bool blocking = true;

  bool on_terminal = isatty(fileno(stdout)) != 0;

  void on_message(plugbay::Context& ctx, const plugbay::Message& msg) const {
    const std::string line = (on_terminal ? inert(msg.text()) : std::string(msg.text())) + '\n';
    if (std::fwrite(line.data(), 1, line.size(), stdout) < line.size() ||
        std::fflush(stdout) != 0) {
      const std::string reason =
          "cannot write to standard output: " + std::generic_category().message(errno);
      ctx.abort(reason);
      throw plugbay::Error(plugbay::Status::failed, reason);
    }
    if (msg.is_request()) ctx.reply(msg);
  }
};
PLUGBAY_AGENT(Print, "print", "1.0.0")
