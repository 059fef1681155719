#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "journal/base.hpp"
#include "journal/log.hpp"

namespace plugbay::journal {

// Folds a run's oldest segments into its base, on a thread of its own, so that they can be trimmed
// without losing anything that is still needed.
class Compactor final : public Keeper {
 public:
  Compactor(RunFiles files, std::uint64_t covered)
      : files_(std::move(files)), covered_(covered), wanted_(covered) {}
  ~Compactor() override { stop(); }

  void prepare(std::uint64_t index) override;
  bool has_kept(std::uint64_t index) override;
  void stop();

 private:
  void run();

  RunFiles files_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t covered_;
  std::uint64_t wanted_;
  std::string failure_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace plugbay::journal
