#pragma once

#include <plugbay/json.hpp>

#include "journal/reader.hpp"

namespace plugbay::runtime {
struct System;
}

namespace plugbay::door {

// What gateways are shown of the journal. Lists and payloads are cut to what a page can hold.
class History {
 public:
  static constexpr std::size_t most_listed = 100;

  explicit History(const runtime::System& system);

  // From the start of so many of the last segments.
  journal::Reader reader(std::size_t segments = SIZE_MAX) const;

  // Newest first.
  JsonArray recent_traces() const;
  JsonObject dead_letters() const;
  JsonObject trace(Id id) const;

 private:
  const runtime::System& system_;
  std::unique_ptr<journal::Store> files_;  // which are read without holding up the writers
};

}  // namespace plugbay::door
