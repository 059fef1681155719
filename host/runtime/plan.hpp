// A manifest, checked against its plugins and ready to run.
#pragma once

#include <string>
#include <vector>

#include "manifest/manifest.hpp"
#include "runtime/plugin.hpp"

namespace plugbay::cluster {
class Placement;
}

namespace plugbay::runtime {

struct PlannedAgent {
  kernel::SpecPtr spec;
  PluginPtr plugin;
  std::size_t replicas = 1;
  std::vector<manifest::Word> addresses = {};  // in its config
  std::vector<std::string> only = {};          // on a node, the instances that this is for

  // NAME, or NAME.1 and so on.
  std::vector<std::string> instance_names() const;
};

struct Plan {
  std::vector<PlannedAgent> agents;
  std::vector<std::string> secrets;
  bool is_for_node = false;  // even if it is given no placement

  // Checks only what is the agent's own, not where its addresses lead.
  void add(const manifest::AgentEntry& agent, const manifest::Manifest& defaults,
           const PluginPtr& plugin, manifest::Problems& problems,
           const cluster::Placement* placement = nullptr);
};

// For a manifest that a Resolver has been over. It starts no plugin, and throws every problem at
// once.
Plan make_plan(const manifest::Manifest& manifest, const Libraries& libraries,
               manifest::Problems& problems, const cluster::Placement* placement = nullptr);

}  // namespace plugbay::runtime
