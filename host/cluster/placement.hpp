#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>

#include "manifest/manifest.hpp"

namespace plugbay::cluster {

// An instance that is not where the manifest puts it, or has not always been.
struct Move {
  // While it is under way, this node is the one that it leaves, the one that it goes to, or
  // neither.
  enum class Phase { done, leaving, arriving, watching };

  std::string home;  // in the manifest. If that changes, the move no longer counts
  std::string node;
  std::uint64_t epoch = 0;
  Phase phase = Phase::done;
  JsonObject cargo = {};  // while it is leaving

  JsonObject to_json() const;
  static Move from_json(const Json& json);
};

// Which node runs each instance, as this node knows it. Thread-safe.
class Placement {
 public:
  // Reports it if the manifest cannot be run as that node.
  Placement(std::string own, const manifest::Manifest& manifest, const std::filesystem::path& file,
            manifest::Problems& problems);

  const std::string& own() const { return own_; }
  const std::vector<std::string>& others() const { return others_; }
  // Together they order this node's parcels, across all its hosts.
  std::uint64_t identity() const { return identity_; }
  std::uint64_t incarnation() const { return incarnation_; }

  // For a manifest that is to be applied; and once it has been.
  void check(const manifest::Manifest& manifest, manifest::Problems& problems) const;
  void follow(const manifest::Manifest& manifest);

  // Whether an instance of the entry has only its envoy here.
  bool is_elsewhere(const manifest::AgentEntry& entry, std::size_t index) const;
  // Empty for one that runs on every node, or was spawned.
  std::string node_of(std::string_view instance) const;
  std::string home_of(std::string_view instance) const;
  // Each placed instance, and its node.
  std::map<std::string, std::string> all() const;
  // Each message of the manifest's list is queued by one node.
  bool sends(const manifest::Send& send) const;

  // Without its cargo.
  std::optional<Move> move_of(std::string_view instance) const;
  std::map<std::string, Move, std::less<>> moves() const;
  // It is on disk when this returns.
  void record(const std::string& instance, const std::optional<Move>& move);

 private:
  void save() const;

  const std::string own_;
  const std::filesystem::path file_;
  std::vector<std::string> nodes_;
  std::vector<std::string> others_;
  std::uint64_t identity_ = 0;
  std::uint64_t incarnation_ = 0;
  mutable std::mutex mutex_;
  std::map<std::string, std::string, std::less<>> homes_;
  std::map<std::string, Move, std::less<>> moves_;
};

}  // namespace plugbay::cluster
