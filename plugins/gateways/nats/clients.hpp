#pragma once

#include "common/loop.hpp"
#include "gateways/common/door.hpp"
#include "gateways/nats/connection.hpp"

namespace nats {

// Lets any NATS client send to an agent, or ask it.
class Clients {
 public:
  Clients(const plugbay::Handle& host, Connection& connection);
  ~Clients();

 private:
  void listen(const std::string& kind);
  void pass_on(const Message& message, std::string_view address, bool is_request);
  void respond(const std::string& inbox, plugbay::Status status, std::string_view body,
               const plugbay::Message* reply);

  Connection& connection_;
  common::Loop loop_;
  gateway::Door door_;
  std::mutex mutex_;  // for the door
  std::atomic<bool> has_started_ = false;
  std::atomic<bool> is_closing_ = false;
  std::vector<std::thread> listeners_;
};

}  // namespace nats
