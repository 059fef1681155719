// The host's side of <plugbay/door.h>.
#pragma once

#include <plugbay/door.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "kernel/message.hpp"
#include "kernel/result.hpp"

namespace plugbay::runtime {
struct System;
}

namespace plugbay::door {

class Door;

// The open doors of one system, and the threads that do their waiting. Thread-safe.
class Doors {
 public:
  explicit Doors(runtime::System& owner) : system(owner) {}
  ~Doors() { close(); }

  void add(std::shared_ptr<Door> door);
  void remove(const std::shared_ptr<Door>& door);
  void announce_change();

  // One sync serves all that are waiting.
  void after_sync(std::function<void(const kernel::Result&)> action);
  // Throws if too many are waiting.
  void run_soon(std::function<void()> job);
  // Waits for the jobs that have begun.
  void close();

  runtime::System& system;

 private:
  void sync_in_turn();
  void work();

  std::mutex doors_mutex_;
  std::set<std::shared_ptr<Door>> doors_;

  std::mutex mutex_;
  std::condition_variable sync_wanted_;
  std::condition_variable job_added_;
  std::vector<std::function<void(const kernel::Result&)>> unsynced_;
  std::deque<std::function<void()>> jobs_;
  std::thread syncer_;
  std::vector<std::thread> workers_;
  std::size_t idle_workers_ = 0;
  bool is_closed_ = false;
};

}  // namespace plugbay::door
