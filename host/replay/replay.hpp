#pragma once

#include "kernel/spec.hpp"
#include "replay/recording.hpp"

namespace plugbay::replay {

struct Difference {
  std::string cause;  // the message that it was handling
  std::string before;
  std::string now;
};

struct Verdict {
  bool was_recorded = false;
  std::size_t deliveries = 0;
  std::size_t differing = 0;
  std::vector<Difference> first_differences;
  std::string crash;  // or why it would not start
  std::uint64_t build = 0;
  std::set<std::uint64_t> other_builds;  // that recorded what differs

  bool is_same() const { return differing == 0 && crash.empty(); }
  std::vector<std::string> lines(std::string_view agent) const;
};

struct Recording {
  const journal::Source& history;
  const journal::RunFiles* files;  // null if the journal is in memory
  bool live;
};

// Feeds a new instance what an agent was given, and compares what it sends. Every call that it
// makes to the host is answered from the recording, so nothing reaches another agent.
Verdict replay(const Recording& recording, const Selection& selection, const plugbay_plugin& proxy,
               const kernel::Spec& spec);

}  // namespace plugbay::replay
