#include "cli/trace_tree.hpp"

#include <fmt/format.h>

#include <map>
#include <plugbay/lookup.hpp>

#include "cli/output.hpp"
#include "journal/entry.hpp"
#include "kernel/budget.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay::cli {
namespace {

// A long chain would otherwise walk off the screen, and its output grow with the square of it.
constexpr std::size_t deepest_indent = 24;

bool is_outsider(std::int64_t traits) {
  return (traits & (kernel::has_effects | kernel::is_tool)) != 0;
}

std::string remarks(const TraceTree::Step& step) {
  const std::uint64_t tokens = kernel::tokens_in(view(step.message->metadata));
  std::string cost = tokens == 0 ? "" : "  (" + text::counted(tokens, "token") + ")";
  if (step.dead_at.empty()) return cost;
  return cost +
         text::printable(fmt::format("  (dead letter at {})", fmt::join(step.dead_at, ", ")));
}

}  // namespace

TraceTree::TraceTree(const StoredLog& history, Id trace) : id(trace) {
  if (history.files) {
    for (const auto& [name, agent] : history.files->read_base().past.agents) {
      if (is_outsider(agent.traits)) outsiders.insert(name);
    }
  }
  std::map<Id, std::size_t> places;
  for (journal::Reader reader(*history.source, history.options);
       const auto record = reader.next();) {
    if (record->is<journal::Buried>()) {
      const auto buried = record->as<journal::Buried>();
      if (const auto place = places.find(buried.message); place != places.end())
        steps[place->second].dead_at.emplace_back(buried.agent);
    } else if (record->is<journal::Noted>()) {
      const kernel::Note note = record->as<journal::Noted>().note;
      if (note.kind == kernel::Note::Kind::started && is_outsider(note.first))
        outsiders.emplace(note.agent);
    } else if (record->is<journal::Accepted>()) {
      const auto accepted = record->as<journal::Accepted>();
      if (Id(accepted.message.origin.trace) != trace) continue;
      const auto parent = places.find(accepted.message.parent);
      (parent == places.end() ? roots : steps[parent->second].effects).push_back(steps.size());
      places.emplace(accepted.message.origin.id, steps.size());
      steps.push_back({kernel::Message::make(accepted.message),
                       std::string(accepted.provenance.address), !accepted.receivers.empty()});
    }
  }
}

TraceTree::TraceTree(const Json& whole) : id(Id::from_text(text_at(whole, "id"))) {
  std::map<std::string_view, std::size_t> places;
  for (const Json& entry : items_at(whole, "messages")) {
    const Json& marks = json_at(entry, "metadata");
    const std::string metadata = to_text(marks);
    const bool is_binary = !json_at(marks, "payload_encoding").is_null();
    const std::string payload = is_binary ? text::from_base64(text_at(entry, "payload"))
                                          : std::string(text_at(entry, "payload"));
    const std::string_view type = text_at(entry, "type");
    plugbay_message fields =
        kernel::draft(type == "result" || type == "error" ? PLUGBAY_REPLY
                      : flag_at(marks, "timer")           ? PLUGBAY_TIMER
                                                          : PLUGBAY_MAIL,
                      {}, text_at(entry, "from_agent"), text_at(entry, "to_agent"));
    fields.status = type == "error" ? PLUGBAY_FAILED : PLUGBAY_OK;
    fields.content = is_binary ? PLUGBAY_BINARY : type == "control" ? PLUGBAY_EVENT : PLUGBAY_TEXT;
    fields.timestamp = integer_at(entry, "elapsed_ns");
    fields.port = to_abi(text_at(marks, "port"));
    fields.name = to_abi(text_at(marks, "name"));
    fields.metadata = to_abi(metadata);
    fields.payload = to_abi(payload);
    const auto parent = places.find(text_at(entry, "parent_message_id"));
    (parent == places.end() ? roots : steps[parent->second].effects).push_back(steps.size());
    places.emplace(text_at(entry, "id"), steps.size());
    steps.push_back({kernel::Message::make(fields), {}, true, texts_at(entry, "dead_at")});
  }
}

std::string TraceTree::elapsed(const Step& step) const {
  const Duration since(
      std::max<std::int64_t>(0, step.message->timestamp - steps[0].message->timestamp));
  return fmt::format("+{}", text::duration_text(since));
}

void print_tree(const TraceTree& tree) {
  std::uint64_t tokens = 0;
  for (const TraceTree::Step& step : tree.steps)
    tokens += kernel::tokens_in(view(step.message->metadata));
  print_line("trace " + tree.id.text() +
             (tokens == 0 ? "" : ", " + text::counted(tokens, "token")));
  std::vector<std::pair<std::size_t, std::size_t>> pending;  // a step and its depth
  for (auto root = tree.roots.rbegin(); root != tree.roots.rend(); ++root)
    pending.emplace_back(*root, 0);
  while (!pending.empty()) {
    const auto [index, depth] = pending.back();
    pending.pop_back();
    const TraceTree::Step& step = tree.steps[index];
    print_line(fmt::format("{:>9}  {:{}}{} {}: {}{}", tree.elapsed(step), "",
                           2 * std::min(depth, deepest_indent), journal::route(*step.message),
                           journal::type_name(*step.message), journal::summary(*step.message),
                           remarks(step)));
    for (auto effect = step.effects.rbegin(); effect != step.effects.rend(); ++effect)
      pending.emplace_back(*effect, depth + 1);
  }
}

// Participants get numbers, so that names appear only as text.
void print_sequence_diagram(const TraceTree& tree) {
  print_line("sequenceDiagram");
  std::map<std::string_view, std::size_t> numbers;
  for (const TraceTree::Step& step : tree.steps) {
    for (const std::string_view name : {view(step.message->from), view(step.message->to)}) {
      const auto [entry, is_new] = numbers.emplace(name, numbers.size());
      if (is_new)
        print_line(fmt::format("  participant p{} as {}", entry->second, mermaid_text(name)));
    }
  }
  for (const TraceTree::Step& step : tree.steps) {
    const plugbay_message& message = *step.message;
    const std::string_view arrow = message.kind != PLUGBAY_REPLY  ? "->>"
                                   : message.status == PLUGBAY_OK ? "-->>"
                                                                  : "--x";
    print_line(
        fmt::format("  p{}{}p{}: {}", numbers[view(message.from)], arrow, numbers[view(message.to)],
                    mermaid_text(fmt::format("({}) {}{}", tree.elapsed(step),
                                             journal::summary(message, 60), remarks(step)))));
  }
}

}  // namespace plugbay::cli
