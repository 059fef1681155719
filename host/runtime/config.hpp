#pragma once

#include <string>
#include <vector>

#include "manifest/manifest.hpp"
#include "runtime/plugin.hpp"

namespace plugbay::runtime {

struct Config {
  std::string json;
  std::string masked;  // safe to show
  // What came from the environment, and what the schema marks with "writeOnly" or "secret".
  std::vector<std::string> secrets;
  std::vector<manifest::Word> addresses = {};
};

// An agent's config as JSON, checked by its plugin's schema and its plugin. Paths start at
// `folder`.
Config resolve_config(const manifest::AgentEntry& agent, Plugin& plugin,
                      const std::filesystem::path& folder, manifest::Problems& problems);

}  // namespace plugbay::runtime
