#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "control/frame.hpp"
#include "runtime/runtime.hpp"

namespace plugbay::control {

// Serves a runtime's control channel, to its own user alone, with a thread for each client.
class Server {
 public:
  // `drain` is for a stop that names no time of its own.
  Server(Runtime& runtime, Duration drain);
  ~Server() { close(); }

  // After the runtime has stopped: lets the calls under way end, and takes no more.
  void close();
  // Last of all, so that `plugbay stop` returns only when another host could start.
  void answer_stop_requests(const Outcome& outcome);

 private:
  struct Connection {
    platform::LocalStream stream;
    bool done = false;
    bool waits_for_stop = false;
  };

  void accept_clients();
  void serve(Connection& connection);
  void reap();

  Runtime& runtime_;
  Duration drain_;
  platform::LocalListener listener_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Connection> connections_;
  std::vector<platform::LocalStream> waiting_for_stop_;
  std::thread acceptor_;
};

}  // namespace plugbay::control
