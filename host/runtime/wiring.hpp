#pragma once

#include <vector>

#include "loader/metadata.hpp"
#include "manifest/manifest.hpp"

namespace plugbay::runtime {

// Of one agent, once its plugin has been opened.
struct Known {
  const loader::Metadata* metadata = nullptr;
  std::vector<manifest::Word> addresses = {};  // in its config
};

// Checks that every name is usable and every address leads somewhere. `known` has one entry for
// each agent.
void check_wiring(const manifest::Manifest& manifest, const std::vector<Known>& known,
                  manifest::Problems& problems);

}  // namespace plugbay::runtime
