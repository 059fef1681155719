#pragma once

#include <vector>

#include "loader/metadata.hpp"
#include "manifest/manifest.hpp"

namespace plugbay::runtime {

// Checks that every name is usable and every address leads somewhere. `plugins` has one entry for
// each agent, which is null if its plugin could not be opened.
void check_wiring(const manifest::Manifest& manifest,
                  const std::vector<const loader::Metadata*>& plugins,
                  manifest::Problems& problems);

}  // namespace plugbay::runtime
