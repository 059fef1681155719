#pragma once

#include <plugbay/link.h>

#include <future>
#include <map>

#include "gateways/nats/streams.hpp"

namespace nats {

// <plugbay/link.h> on JetStream. A queue is a subject that is read from its oldest message, with no
// consumer: so nothing has to time out after a crash, and any node can take over a queue.
class Link : plugbay_link {
 public:
  Link(const plugbay::Handle& host, Connection& connection);
  ~Link();
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

 private:
  using Name = std::string_view;
  struct Reader {
    Subscription bell;
    Message last;
    std::future<Message> ahead;
    bool has_removed = false;
    std::uint64_t epoch = 0;
    std::chrono::steady_clock::time_point found_empty = {};
  };

  void put_parcel(Name queue, std::string_view parcel);
  std::string peek_parcel(Name queue, bool continues, std::int64_t& age);
  void remove_parcel(Name queue);
  Reader& reader_of(Name queue);
  void announce_news(Name node, std::string_view news);
  std::string news_of(Name node);
  std::string call_node(Name node, std::string_view question, const std::function<bool()>& goes_on);
  std::string take_call(Name node, plugbay_output& caller);
  std::string unwrap_once(const Message& message);
  std::string subject(std::string_view kind, Name name) const {
    return connection_.subject(kind, token_for(name));
  }

  const plugbay::Handle host_;
  const plugbay_links* const table_;
  Connection& connection_;
  Streams streams_{connection_};
  std::mutex mutex_;
  std::map<std::string, Reader, std::less<>> readers_;
  Subscription calls_;
  Message last_news_;
};

}  // namespace nats
