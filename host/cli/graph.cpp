#include <fmt/format.h>

#include <map>

#include "cli/checked_manifest.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "kernel/address.hpp"

namespace plugbay::cli {
namespace {

// Nodes get numbers, so that names appear only inside quoted labels.
struct Drawing {
  struct Node {
    std::string label;
    bool is_agent;
  };
  struct Edge {
    std::size_t from;
    std::size_t to;
    std::string label;
    bool dashed;
  };

  std::size_t node(std::string_view address) {
    const auto [entry, is_new] = numbers.emplace(address, nodes.size());
    if (is_new) nodes.push_back({std::string(address), false});
    return entry->second;
  }

  std::vector<Node> nodes;
  std::vector<Edge> edges;
  std::map<std::string, std::size_t> numbers;
};

void draw_connections(Drawing& drawing, const runtime::PlannedAgent& agent) {
  const std::size_t self = drawing.node(agent.spec->name);
  for (const auto& [port, addresses] : agent.spec->outputs) {
    for (const std::string& text : addresses) {
      const kernel::Address address(text);
      const std::string label =
          address.port.empty() ? port : fmt::format("{} to {}", port, address.port);
      drawing.edges.push_back({self, drawing.node(address.target), label, false});
    }
  }
  for (const std::string& topic : agent.spec->subscribe) {
    drawing.edges.push_back(
        {drawing.node(std::string(kernel::topic_prefix) + topic), self, "", false});
  }
  for (const std::string& used : agent.spec->uses)
    drawing.edges.push_back({self, drawing.node(used), "uses", true});
}

// Shows whom the roles, tags, replica names and broadcast that are in use stand for.
void draw_memberships(Drawing& drawing, const runtime::PlannedAgent& agent) {
  const kernel::Spec& spec = *agent.spec;
  std::vector<std::string> addresses{std::string(kernel::role_prefix) + spec.role};
  for (const std::string& tag : spec.tags)
    addresses.push_back(std::string(kernel::tag_prefix) + tag);
  for (std::size_t i = 1; agent.replicas > 1 && i <= agent.replicas; ++i)
    addresses.push_back(fmt::format("{}.{}", spec.name, i));
  if (spec.kind == kernel::Kind::agent) addresses.emplace_back(kernel::broadcast_address);
  for (const std::string& address : addresses) {
    if (drawing.numbers.contains(address))
      drawing.edges.push_back({drawing.node(address), drawing.node(spec.name), "", true});
  }
}

Drawing draw(const runtime::Plan& plan) {
  Drawing drawing;
  for (const runtime::PlannedAgent& agent : plan.agents) {
    std::string label = agent.spec->name;
    if (const std::string& plugin = agent.spec->build.plugin; plugin != label)
      label += fmt::format(" ({})", plugin);
    if (agent.replicas > 1) label += fmt::format(" x{}", agent.replicas);
    const std::size_t number = drawing.node(agent.spec->name);
    drawing.nodes[number] = {label, true};
  }
  for (const runtime::PlannedAgent& agent : plan.agents) draw_connections(drawing, agent);
  for (const runtime::PlannedAgent& agent : plan.agents) draw_memberships(drawing, agent);
  return drawing;
}

void print_mermaid(const Drawing& drawing) {
  print_line("flowchart LR");
  for (std::size_t i = 0; i < drawing.nodes.size(); ++i) {
    const std::string label = mermaid_text(drawing.nodes[i].label);
    print_line(drawing.nodes[i].is_agent ? fmt::format("  n{}[\"{}\"]", i, label)
                                         : fmt::format("  n{}([\"{}\"])", i, label));
  }
  for (const Drawing::Edge& edge : drawing.edges) {
    const std::string label = edge.label.empty() ? "" : "|\"" + mermaid_text(edge.label) + "\"|";
    print_line(
        fmt::format("  n{} {}{} n{}", edge.from, edge.dashed ? "-.->" : "-->", label, edge.to));
  }
}

void print_dot(const Drawing& drawing) {
  print_line("digraph plugbay {\n  rankdir=LR;");
  for (std::size_t i = 0; i < drawing.nodes.size(); ++i) {
    print_line(fmt::format("  n{} [label={}, shape={}];", i, to_text(Json(drawing.nodes[i].label)),
                           drawing.nodes[i].is_agent ? "box" : "ellipse"));
  }
  for (const Drawing::Edge& edge : drawing.edges) {
    print_line(fmt::format("  n{} -> n{} [label={}, style={}];", edge.from, edge.to,
                           to_text(Json(edge.label)), edge.dashed ? "dashed" : "solid"));
  }
  print_line("}");
}

class Graph final : public Command {
 public:
  Help help() const override {
    return {"graph",
            "Draw a manifest's wiring, as Mermaid or DOT",
            {"plugbay graph -f team.yaml", "plugbay graph --format dot | dot -Tsvg > wiring.svg"}};
  }

  void declare(Syntax& syntax) override {
    syntax.optional_argument("MANIFEST", target.manifest, "The manifest to draw");
    syntax.choice("--format", format_, {"mermaid", "dot"}, "The language (default: mermaid)");
  }

  Exit run() override {
    (format_ == "dot" ? print_dot : print_mermaid)(draw(CheckedManifest(target.manifest).plan));
    return Exit::done;
  }

 private:
  std::string format_ = "mermaid";
};

}  // namespace

CommandPtr graph_command() {
  return std::make_unique<Graph>();
}

}  // namespace plugbay::cli
