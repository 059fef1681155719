#pragma once

#include <future>
#include <plugbay/deferred.hpp>

#include "tools/mcp/offers.hpp"
#include "tools/mcp/session.hpp"

namespace mcp {

// Carries calls to a server, and starts that again if it ends. Its public members are thread-safe.
class Client {
 public:
  // Returns once the tools are declared, or throws.
  Client(const plugbay::Handle& host, const Settings& settings);
  ~Client();

  void call(plugbay::Deferred task);
  void cancel(plugbay::Id task);

  bool is_connected() const { return is_connected_; }
  std::string stats() const;

 private:
  struct Call {
    plugbay::Deferred task;
    std::shared_ptr<Session> session = nullptr;  // none while it waits for one
    std::uint64_t request = 0;
    std::size_t rounds = 0;
    bool is_repeated = false;
    JsonObject answers = {};  // to what the server asked in the last round
  };

  void connect();
  void take_tools(const JsonArray& listed);
  void take_end(const std::string& reason);
  void begin(plugbay::Id id);
  Query query_for(const Call& call) const;
  void take_outcome(plugbay::Id id, const Outcome& outcome);

  const plugbay::Handle host_;
  const Settings& settings_;
  common::Loop loop_;
  std::shared_ptr<Session> session_;
  Offers offers_;
  std::map<plugbay::Id, Call> calls_;
  std::vector<plugbay::Id> waiting_;
  std::promise<std::string> first_failure_;
  bool has_started_ = false;
  bool skips_probe_ = false;
  plugbay::Duration pause_ = {};
  common::Loop::Clock::time_point connected_at_;
  std::atomic<bool> is_connected_ = false;
  std::atomic<std::size_t> tools_ = 0;
  std::atomic<std::size_t> connections_ = 0;
};

}  // namespace mcp
