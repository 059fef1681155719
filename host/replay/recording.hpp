// One agent's part of a run, read from the journal a step at a time.
#pragma once

#include <deque>
#include <set>
#include <variant>

#include "journal/base.hpp"
#include "journal/reader.hpp"

namespace plugbay::replay {

// What one call of send or reply gave the host.
struct Output {
  bool is_reply = false;
  std::string address;  // of a send
  std::string name;
  std::string payload;
  std::string metadata;
  std::int32_t content = 0;
  std::int32_t priority = 0;
  plugbay_status status = 0;
  std::uint32_t flags = 0;

  bool operator==(const Output&) const = default;
  std::string text() const;
};

struct RecordedCall {
  kernel::HostAnswer answer;
  std::optional<Output> output = {};  // for a send or reply that was accepted
};

struct Delivery {
  kernel::MessagePtr message;
  plugbay_origin cause = {};
  std::deque<RecordedCall> calls = {};
  bool is_compared = true;  // not if what it sent has been trimmed
  bool may_be_cut_short = false;
  bool failed = false;
  std::uint64_t build = 0;  // that was given it
};

// A new instance begins here, from this state.
struct Beginning {
  std::optional<kernel::SavedState> state;
  std::uint32_t generation = 0;
  std::deque<RecordedCall> calls =
      {};  // those of its init, its start and its run() outside any task
  bool is_compared = false;
};

using Step = std::variant<Beginning, Delivery>;

struct Selection {
  std::string agent;
  std::size_t recent = SIZE_MAX;  // begin as late as still gives this many deliveries
};

// Hands over the steps in order, until `visit` returns false. Returns whether the run has the
// agent.
bool read_recording(const journal::Source& history, const journal::RunFiles* files, bool live,
                    const Selection& selection, const std::function<bool(Step&)>& visit);

}  // namespace plugbay::replay
