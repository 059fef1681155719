#pragma once

#include <nats/nats.h>

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "gateways/nats/settings.hpp"

namespace nats {

template <auto destroy>
struct Destroy {
  void operator()(auto* object) const { destroy(object); }
};
using Message = std::unique_ptr<natsMsg, Destroy<natsMsg_Destroy>>;
using Subscription = std::unique_ptr<natsSubscription, Destroy<natsSubscription_Destroy>>;

// Throws Status::unreachable, with the library's reason.
void check(natsStatus status);
Message make_message(const std::string& subject, std::string_view data,
                     const char* reply_to = nullptr);
std::string_view data_of(const Message& message);
// Empty if it has none.
std::string header_of(const Message& message, const char* name);
std::string unique_token();
// Any name as one token of a subject.
std::string token_for(std::string_view name);

// Keeps connected for as long as it exists, on a thread of its own at first. Thread-safe.
class Connection {
 public:
  Connection(const plugbay::Handle& host, const Settings& given);
  ~Connection();

  // Throws unless it is connected.
  natsConnection* get() const;
  bool is_connected() const;
  // Changes whenever the server may have restarted.
  std::uint64_t epoch() const;
  std::size_t most_bytes() const;
  std::string subject(std::string_view kind, std::string_view rest) const;
  Subscription subscribe(const std::string& subject, const char* group = nullptr) const;
  void warn_once(const std::string& warning);

  const Settings& settings;

 private:
  void configure();
  void keep_watch();

  const plugbay::Handle host_;
  std::unique_ptr<natsOptions, Destroy<natsOptions_Destroy>> options_;
  std::atomic<natsConnection*> connection_ = nullptr;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::string last_warning_;
  bool is_closing_ = false;
  std::thread thread_;
};

}  // namespace nats
