// All that an unfinished run leaves for the next host to go on from.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "kernel/recorder.hpp"

namespace plugbay::kernel {

// Hashes of the sends and timers that an agent made outside any task, in order. When it starts
// again it makes the same calls, and those are not carried out twice.
struct Echoes {
  std::array<std::deque<std::uint64_t>, 3> lists;

  static bool covers(Occasion occasion) {
    return occasion >= Occasion::opening && occasion <= Occasion::closing;
  }
  std::deque<std::uint64_t>& of(Occasion occasion) {
    return lists.at(static_cast<std::size_t>(occasion) -
                    static_cast<std::size_t>(Occasion::opening));
  }
};

struct AgentPast {
  struct Mail {
    std::uint64_t serial = 0;
    MessagePtr message;
    std::int64_t allowance = 0;
    bool taken = false;
    std::optional<Status> answer = {};  // of a request whose final reply is in the journal
  };
  struct Timer {
    std::int64_t due = 0;  // by the wall clock
    std::int64_t period = 0;
  };
  struct Wait {
    plugbay_origin cause = {};
    std::int64_t due = 0;
  };
  enum class End : std::uint8_t { none, asked, reached };

  bool has(Traits trait) const { return (traits & trait) != 0; }
  bool is_fed_again() const { return has(saves) && !has(has_effects); }

  std::string plugin;  // empty if it never started
  std::uint64_t build = 0;
  std::uint32_t traits = 0;
  std::uint32_t generation = 0;
  End end = End::none;
  std::optional<SavedState> state;
  std::deque<Take> takes;
  bool last_take_is_open = false;
  std::unordered_map<Id, Mail, IdHash> mail;
  Id last_shown;             // work may have begun on all mail up to this
  std::vector<Id> approved;  // of its mail
  std::size_t queued_ticks = 0;
  std::map<std::string, Timer> timers;
  std::map<Id, Wait> waits;
  std::map<std::string, bool> topics;
  Echoes echoes;
};

struct RequestPast {
  MessagePtr message;
  std::string target;
  plugbay_origin cause = {};
  std::int64_t allowance = 0;
  std::string gathered;
  std::deque<MessagePtr> replies;  // that its asker has yet to take
  bool wants_part = false;
  bool answered = false;
  bool buried = false;
};

// The latest to have come from one node to one agent, at one priority.
struct Arrived {
  // A node sends again at most the two parcels whose ends a power cut may have lost.
  static constexpr std::size_t most_kept = 1024;

  // Returns the id that has given way, if one has.
  Id add(std::uint64_t parcel, Id message) {
    stamp = std::max(stamp, parcel);
    latest.push_back(message);
    if (latest.size() <= most_kept) return {};
    const Id oldest = latest.front();
    latest.pop_front();
    return oldest;
  }
  static void fields(auto& codec, auto& self) {
    codec.fixed(self.stamp);
    codec.list(self.latest, [&codec](auto& id) { codec.fixed(id); });
  }

  std::uint64_t stamp = 0;
  std::deque<Id> latest;
};

struct Past {
  struct Child {
    std::string parent;
    std::string entry;
  };

  std::string job;
  std::uint64_t listed = 0;  // how much of the manifest's list has been queued
  std::uint64_t serial = 0;
  std::map<std::string, AgentPast, std::less<>> agents;
  std::unordered_map<Id, RequestPast, IdHash> requests;
  std::map<std::string, Child> children;
  std::map<std::string, Arrived> arrivals;
};

}  // namespace plugbay::kernel
