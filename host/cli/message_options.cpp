#include "cli/message_options.hpp"

#include <algorithm>

#include "text/json_syntax.hpp"
#include "text/text.hpp"

namespace plugbay::cli {
namespace {

std::vector<std::string> priorities() {
  return {"low", "normal", "high", "urgent"};
}

}  // namespace

void MessageOptions::declare_delivery(Syntax& syntax, const std::string& timeout_help) {
  syntax.choice("--priority", priority, priorities(), "Its priority (default: normal)");
  syntax.duration("--timeout", timeout, timeout_help);
}

void MessageOptions::declare_content(Syntax& syntax) {
  syntax.flag("--json", json, "TEXT is JSON");
  syntax.option("--type", "NAME", type, "The task's type");
  syntax.option("--session", "NAME", session, "The conversation that it continues");
  syntax.option("--event", "NAME", event, "Send the event of this name, with TEXT as its detail");
}

JsonObject MessageOptions::header() const {
  if (!event.empty() && (json || !type.empty()))
    throw UsageError("--event goes with neither --json nor --type");
  if (!text::is_utf8(session)) throw UsageError("the name of the session is not UTF-8");
  const std::vector<std::string> levels = priorities();
  return {{"to", to},
          {"name", event.empty() ? type : event},
          {"content", !event.empty() ? PLUGBAY_EVENT
                      : json         ? PLUGBAY_JSON
                                     : PLUGBAY_TEXT},
          {"priority", std::ranges::find(levels, priority) - levels.begin() + PLUGBAY_LOW},
          {"timeout", timeout.count()},
          {"metadata", session.empty() ? "" : to_text(JsonObject{{"session", session}})}};
}

void MessageOptions::check(std::string_view payload) const {
  const std::string error = json ? text::json_syntax_error(payload) : "";
  if (!error.empty()) throw UsageError("the argument is not valid JSON: " + error);
}

}  // namespace plugbay::cli
