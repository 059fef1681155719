// The order in which agents start. They stop in the reverse.
#pragma once

#include <cstddef>
#include <vector>

namespace plugbay::runtime {

// For each node, the nodes it leads to.
using Edges = std::vector<std::vector<std::size_t>>;

// Each node after all that it leads to, as far as circles allow, and otherwise as in `preferred`.
std::vector<std::size_t> downstream_first(const Edges& edges,
                                          const std::vector<std::size_t>& preferred);

// The nodes of one circle, with the first repeated at the end; or none.
std::vector<std::size_t> find_circle(const Edges& edges);

}  // namespace plugbay::runtime
