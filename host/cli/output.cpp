#include "cli/output.hpp"

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "kernel/clock.hpp"
#include "platform/process.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay::cli {
namespace {

[[noreturn]] void fail_to_write() {
  if (platform::output_reader_has_gone()) throw OutputClosed();
  throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
}

std::atomic<bool> speaks_json = false;

void write_json_line(kernel::Level level, std::string_view source, std::string_view message) {
  constexpr std::array names{"debug", "info", "warning", "error"};
  const JsonObject line{{"time", text::iso_time(kernel::wall_time())},
                        {"level", names.at(static_cast<std::size_t>(level))},
                        {"agent", source.empty() ? Json() : Json(source)},
                        {"message", text::with_valid_utf8(message)}};
  std::fputs((to_text(line) + '\n').c_str(), stderr);
}

void speak(kernel::Level level, std::string_view words) {
  if (speaks_json) return write_json_line(level, {}, text::printable(words));
  std::fputs(("plugbay: " + text::printable(words) + '\n').c_str(), stderr);
}

}  // namespace

void print(std::string_view text) {
  if (!text.empty() && std::fwrite(text.data(), 1, text.size(), stdout) < text.size())
    fail_to_write();
}

void print_line(std::string_view text) {
  print(text);
  print("\n");
}

void print_content(std::string_view text) {
  static const bool on_terminal = platform::output_is_terminal();
  if (on_terminal) return print(text::printable_lines(text));
  print(text);
}

void print_json(const Json& value) {
  print_content(to_text(value) + '\n');
}

void print_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i)
      line += fmt::format("{:{}}  ", text::printable(row[i]), widths[i]);
    print_line(text::trimmed(line));
  }
}

void flush_output() {
  if (std::fflush(stdout) != 0) fail_to_write();
}

std::string mermaid_text(std::string_view text) {
  constexpr std::string_view special = "\"#&;<>`%|\\$*";
  std::string safe;
  for (const char c : text::printable(text)) {
    safe += special.find(c) == std::string_view::npos ? std::string(1, c)
                                                      : fmt::format("#{};", static_cast<int>(c));
  }
  return safe;
}

void say(std::string_view text) {
  speak(kernel::Level::info, text);
}

void complain(std::string_view text) {
  speak(kernel::Level::error, text);
}

void list_mistakes(std::string_view lines) {
  if (speaks_json) return write_json_line(kernel::Level::error, {}, lines);
  std::fputs((std::string(lines) + '\n').c_str(), stderr);
}

void speak_json() {
  speaks_json = true;
}

kernel::LogSink json_log(kernel::Level least) {
  return [least](kernel::Level level, std::string_view source, std::string_view text) {
    if (level >= least) write_json_line(level, source, text);
  };
}

}  // namespace plugbay::cli
