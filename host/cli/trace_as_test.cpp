#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <map>

#include "cli/output.hpp"
#include "cli/trace_tree.hpp"
#include "journal/entry.hpp"
#include "kernel/address.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay::cli {
namespace {

using Step = TraceTree::Step;

// The gaps in a recording may be sleeps, which need virtual time to pass.
constexpr std::chrono::milliseconds shortest_gap{1};

// JSON is YAML, and only "${" means more there.
std::string literal(std::string_view json) {
  return boost::replace_all_copy(std::string(json), "${", "$${");
}

std::string scalar(std::string_view text) {
  return literal(to_text(Json(text)));
}

std::string payload_of(const plugbay_message& message) {
  const std::string_view payload = view(message.payload);
  if (!text::is_utf8(payload)) {
    throw Error(Status::unsupported, "message " + Id(message.origin.id).text() +
                                         " is not text, so a test file cannot hold it");
  }
  const std::string_view start = text::trimmed(payload).substr(0, 1);
  const bool is_structured = message.content == PLUGBAY_JSON && (start == "{" || start == "[");
  return is_structured ? literal(to_text(parse_json(payload))) : scalar(payload);
}

// Which replica gets a message differs from run to run.
using kernel::agent_of;

std::string name_key(const plugbay_message& message) {
  if (message.name.size == 0) return {};
  return fmt::format(", {}: {}", message.content == PLUGBAY_EVENT ? "event" : "type",
                     scalar(view(message.name)));
}

void print_stand_ins(const TraceTree& tree, std::string_view subject) {
  std::map<std::string_view, std::vector<std::string>> rules;
  for (const Step& step : tree.steps) {
    const std::string to(view(step.message->to));
    if (step.message->kind != PLUGBAY_MAIL || !tree.outsiders.contains(to) ||
        agent_of(to) == subject)
      continue;
    std::vector<std::string>& own = rules[agent_of(view(step.message->to))];
    for (const std::size_t effect : step.effects) {
      const plugbay_message& reply = *tree.steps[effect].message;
      if (reply.kind != PLUGBAY_REPLY || (reply.origin.flags & PLUGBAY_PART) != 0 ||
          !step.message->is_request())
        continue;
      own.push_back(fmt::format("{{when: {}, {}: {}, once: true}}", payload_of(*step.message),
                                reply.status == PLUGBAY_OK ? "reply" : "error", payload_of(reply)));
    }
  }
  // Those that this trace does not reach must not start either: they may need keys or devices.
  for (const std::string& name : tree.outsiders) {
    if (agent_of(name) != subject && name.find(kernel::child_mark) == std::string::npos)
      rules[agent_of(name)];
  }
  if (!rules.empty()) print_line("    stand_ins:");
  for (const auto& [name, own] : rules) {
    print_line(fmt::format("      {}:{}", scalar(name), own.empty() ? " []" : ""));
    for (const std::string& rule : own) print_content("        - " + rule + "\n");
  }
}

}  // namespace

void print_as_test(const TraceTree& tree) {
  const Step& first = tree.steps.front();
  const plugbay_message& root = *first.message;
  if (root.kind != PLUGBAY_MAIL) {
    throw Error(Status::unsupported,
                root.kind == PLUGBAY_TIMER
                    ? "this trace begins with a timer, which a test cannot send; make the test "
                      "from the trace that set it, and add an advance step"
                    : "the beginning of this trace has been trimmed from the journal");
  }
  const std::string_view subject = agent_of(view(root.to));
  print_line(
      "# Its agents start afresh, so replies that depended on their earlier state will "
      "differ.\ntests:");
  print_line("  - name: trace " + tree.id.text());
  print_stand_ins(tree, subject);
  const std::string address = kernel::with_port(subject, view(root.port));
  print_content(
      fmt::format("    steps:\n      - {}: {{to: {}, payload: {}{}{}}}\n",
                  first.message->is_request() ? "ask" : "send", scalar(address), payload_of(root),
                  name_key(root),
                  root.priority == PLUGBAY_NORMAL
                      ? ""
                      : fmt::format(", priority: {}", journal::priority_name(root.priority))));
  std::int64_t advanced_to = root.timestamp;
  for (const Step& step : std::span(tree.steps).subspan(1)) {
    const plugbay_message& message = *step.message;
    if (tree.outsiders.contains(std::string(view(message.from))) &&
        agent_of(view(message.from)) != subject)
      continue;
    if (const Duration gap(message.timestamp - advanced_to); gap >= shortest_gap) {
      print_line(fmt::format("      - advance: {}ms",
                             std::chrono::ceil<std::chrono::milliseconds>(gap).count()));
      advanced_to = message.timestamp;
    }
    // The reason for a timeout holds the time that it took.
    const std::string payload = message.status == PLUGBAY_TIMED_OUT
                                    ? "contains: timed out"
                                    : "payload: " + payload_of(message);
    print_content(fmt::format("      - expect: {{from: {}, to: {}, kind: {}, {}{}}}\n",
                              scalar(agent_of(view(message.from))),
                              scalar(agent_of(view(message.to))), journal::type_name(message),
                              payload, name_key(message)));
  }
  if (tree.steps.size() == 1)
    print_line(fmt::format("      - expect_no: {{from: {}}}", scalar(subject)));
}

}  // namespace plugbay::cli
