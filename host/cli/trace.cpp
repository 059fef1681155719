#include <fmt/format.h>

#include <map>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/stored_log.hpp"
#include "journal/entry.hpp"
#include "text/units.hpp"

namespace plugbay::cli {
namespace {

// A long chain would otherwise walk off the screen, and its output grow with the square of it.
constexpr std::size_t deepest_indent = 24;

struct Step {
  std::int64_t timestamp;
  std::string text;
  std::vector<std::size_t> effects = {};
};

struct Tree {
  std::vector<Step> steps;
  std::vector<std::size_t> roots;  // more than one if the beginning has been trimmed
};

Tree read_tree(const StoredLog& history, Id trace) {
  Tree tree;
  std::map<Id, std::size_t> places;
  for (journal::Reader reader(*history.source, history.options);
       const auto record = reader.next();) {
    if (record->is<journal::Buried>()) {
      const auto buried = record->as<journal::Buried>();
      if (const auto place = places.find(buried.message); place != places.end()) {
        tree.steps[place->second].text += fmt::format("  (dead letter at {})", buried.agent);
      }
    }
    if (!record->is<journal::Accepted>()) continue;
    const plugbay_message message = record->as<journal::Accepted>().message;
    if (Id(message.origin.trace) != trace) continue;
    const auto parent = places.find(message.parent);
    (parent == places.end() ? tree.roots : tree.steps[parent->second].effects)
        .push_back(tree.steps.size());
    places.emplace(message.origin.id, tree.steps.size());
    tree.steps.push_back(
        {message.timestamp, fmt::format("{} {}: {}", journal::route(message),
                                        journal::type_name(message), journal::summary(message))});
  }
  return tree;
}

void print_tree(const Tree& tree) {
  std::vector<std::pair<std::size_t, std::size_t>> pending;  // a step and its depth
  for (auto root = tree.roots.rbegin(); root != tree.roots.rend(); ++root)
    pending.emplace_back(*root, 0);
  while (!pending.empty()) {
    const auto [index, depth] = pending.back();
    pending.pop_back();
    const Step& step = tree.steps[index];
    print_line(
        fmt::format("{:>9}  {:{}}{}",
                    "+" + text::duration_text(Duration(step.timestamp - tree.steps[0].timestamp)),
                    "", 2 * std::min(depth, deepest_indent), step.text));
    for (auto effect = step.effects.rbegin(); effect != step.effects.rend(); ++effect)
      pending.emplace_back(*effect, depth + 1);
  }
}

class Trace final : public Command {
 public:
  Help help() const override {
    return {
        "trace", "Show what caused what in one trace, with timings", {"plugbay trace 3f2a91c0"}};
  }

  void declare(Syntax& syntax) override {
    syntax.argument("ID", id_, "The id of a trace or of any message in it, or its start");
  }

  Exit run() override {
    const StoredLog history(target.state_dir(), StoredLog::Which::history);
    const Id trace = find_trace(history, id_);
    print_line("trace " + trace.text());
    print_tree(read_tree(history, trace));
    return Exit::done;
  }

 private:
  std::string id_;
};

}  // namespace

CommandPtr trace_command() {
  return std::make_unique<Trace>();
}

}  // namespace plugbay::cli
