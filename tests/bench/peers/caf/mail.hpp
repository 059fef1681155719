// The kinds of message that the actors exchange, besides plain values.
#pragma once

#include <caf/all.hpp>

#include "native/report.hpp"

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(bench::Tally)

namespace bench {

using Go = caf::atom_constant<caf::atom("go")>;
using Paced = caf::atom_constant<caf::atom("paced")>;
// A sender ends each window with a Mark, which a receiver answers with Credit.
using Mark = caf::atom_constant<caf::atom("mark")>;
using Credit = caf::atom_constant<caf::atom("credit")>;

inline void collect(caf::scoped_actor& main, Report& report, std::uint64_t tallies) {
  for (; tallies > 0; --tallies) main->receive([&](const Tally& tally) { report.add(tally); });
}

}  // namespace bench
