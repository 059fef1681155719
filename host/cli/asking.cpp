#include "cli/asking.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <plugbay/lookup.hpp>

#include "cli/output.hpp"
#include "control/client.hpp"
#include "text/text.hpp"

namespace plugbay::cli {
namespace {

// Parts that are marked as asides are no part of the answer, and go to standard error.
class StreamPrinter {
 public:
  StreamPrinter() = default;
  StreamPrinter(const StreamPrinter&) = delete;
  StreamPrinter& operator=(const StreamPrinter&) = delete;
  ~StreamPrinter() { end_aside(); }

  void show(const control::Frame& part) {
    const std::string_view metadata = part.text("metadata");
    const std::string kind(metadata.empty() ? "" : text_at(parse_json(metadata), "aside"));
    if (kind != aside_) end_aside();
    if (kind.empty()) {
      print_content(part.body);
      return flush_output();
    }
    const std::string label = aside_.empty() ? "[" + text::printable(kind) + "] " : "";
    std::fputs((label + text::printable_lines(part.body)).c_str(), stderr);
    aside_ = part.body.ends_with('\n') ? "" : kind;
  }

  void end_aside() {
    if (!std::exchange(aside_, {}).empty()) std::fputs("\n", stderr);
  }

 private:
  std::string aside_;  // the kind of the one whose line is still open
};

}  // namespace

std::string approval_text(const Json& approval) {
  return text::printable(fmt::format("{} -> {}: {}", text_at(approval, "from_agent"),
                                     text_at(approval, "to_agent"), text_at(approval, "payload")));
}

void tell_how_to_approve(const Json& approval) {
  say(fmt::format("waiting for `plugbay approve {}`, or `deny`: {}", text_at(approval, "id"),
                  approval_text(approval)));
}

void ask_and_print(const Target& target, const MessageOptions& options, std::string_view payload,
                   bool stream, const OnApproval& on_approval) {
  options.check(payload);
  JsonObject header = options.header();
  header["stream"] = stream;
  header["approvals"] = true;
  StreamPrinter printer;
  const auto on_part = [&](const control::Frame& part) {
    if (!part.flag("approval")) return printer.show(part);
    printer.end_aside();
    on_approval(parse_json(part.body));
  };
  const control::Frame reply =
      control::Client(target.state_dir()).call("ask", header, payload, on_part);
  printer.end_aside();
  print_content(reply.body);
  if (reply.number("content") != PLUGBAY_BINARY) print("\n");
}

}  // namespace plugbay::cli
