#pragma once

#include <string>
#include <vector>

#include "manifest/manifest.hpp"
#include "schema/schema.hpp"

namespace plugbay::runtime {

struct Config {
  std::string json;
  std::string masked;  // safe to show
  // What came from the environment, and what the schema marks with "writeOnly" or "secret".
  std::vector<std::string> secrets;
};

// An agent's config as JSON, checked against its plugin's schema.
Config resolve_config(const manifest::AgentEntry& agent, const schema::Schema& schema,
                      manifest::Problems& problems);

}  // namespace plugbay::runtime
