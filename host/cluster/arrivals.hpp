#pragma once

#include <filesystem>
#include <mutex>
#include <unordered_set>

#include "kernel/past.hpp"

namespace plugbay::cluster {

// Tells a message that has come before. The journal holds the same for its run, so that a crash can
// never part a message from the memory of it; a file carries it from run to run. Thread-safe.
class Arrivals {
 public:
  Arrivals(std::filesystem::path file, const kernel::Past& past);

  bool has(const std::string& name, std::uint64_t stamp, Id message);
  void add(const std::string& name, std::uint64_t stamp, Id message);
  void save();

 private:
  struct Lane : kernel::Arrived {
    std::unordered_set<Id, kernel::IdHash> known;
  };

  std::filesystem::path file_;
  std::mutex mutex_;
  std::map<std::string, Lane> lanes_;
};

}  // namespace plugbay::cluster
