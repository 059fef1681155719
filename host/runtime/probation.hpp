#pragma once

#include <condition_variable>
#include <filesystem>
#include <map>
#include <mutex>
#include <thread>

#include "kernel/agent.hpp"

namespace plugbay::runtime {

struct System;

// Watches new builds for a while, and rolls back one that fails a task or needs a restart.
class Probation {
 public:
  explicit Probation(System& system) : system_(system) {}
  ~Probation();

  // How often the agents of a build have failed so far.
  using Faults = std::map<const kernel::Agent*, std::uint64_t>;
  Faults faults_of(const void* build) const;

  void begin(const std::filesystem::path& library, const void* build, Faults before,
             Duration length);
  // For a library whose build has just been changed.
  void end(const std::filesystem::path& library);
  // "on probation for 9min more", "rolled back: ..." or nothing, for the build that serves.
  std::string describe(const void* build) const;

 private:
  struct Trial {
    const void* build;
    Faults before;
    kernel::Time end;
  };

  void run();
  void review(const std::filesystem::path& library, const Trial& trial);

  System& system_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::filesystem::path, Trial> trials_;
  std::map<std::filesystem::path, std::pair<const void*, std::string>> verdicts_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace plugbay::runtime
