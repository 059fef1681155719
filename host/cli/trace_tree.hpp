// One trace, read from the journal, and the three ways to print it.
#pragma once

#include <plugbay/json.hpp>
#include <set>
#include <vector>

#include "cli/stored_log.hpp"
#include "kernel/message.hpp"

namespace plugbay::cli {

struct TraceTree {
  struct Step {
    kernel::MessagePtr message;
    std::string address;  // as its sender gave it
    bool is_delivered = true;
    std::vector<std::string> dead_at = {};
    std::vector<std::size_t> effects = {};
  };

  TraceTree(const StoredLog& history, Id trace);

  // From what a running node gives, in which payloads are cut.
  explicit TraceTree(const Json& whole);

  std::string elapsed(const Step& step) const;

  Id id;
  std::vector<Step> steps;          // in the order they were sent
  std::vector<std::size_t> roots;   // more than one if the beginning has been trimmed
  std::set<std::string> outsiders;  // tools, services and agents with effects
};

void print_tree(const TraceTree& tree);
void print_sequence_diagram(const TraceTree& tree);
void print_as_test(const TraceTree& tree);

}  // namespace plugbay::cli
