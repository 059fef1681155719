#pragma once

#include "memory/memory/database.hpp"

namespace store {

struct Hit {
  Row row;
  double score;
};
using Hits = std::vector<Hit>;  // the best first

void keep_best(Hits& hits, std::size_t limit);
Hits search_text(Database& database, Space space, std::string_view query, std::size_t limit);
// By their ranks, since their scores have nothing in common.
Hits fused(const Hits& first, const Hits& second, std::size_t limit);

}  // namespace store
