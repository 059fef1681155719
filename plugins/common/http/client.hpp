// HTTP over libcurl: any number of transfers, on one thread that is none of the host's.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <plugbay/error.hpp>
#include <plugbay/id.hpp>
#include <plugbay/payload.hpp>
#include <string>
#include <vector>

namespace http {

struct Request {
  std::string url;
  std::vector<std::string> headers = {};
  std::string body = {};  // makes it a POST
  std::string ca_file = {};
  std::chrono::seconds longest_silence{600};  // zero for no limit
  std::string method = {};                    // for any but GET and POST
};

struct Head {
  long status = 0;
  std::map<std::string, std::string> fields;  // by their names in lower case

  std::string field(const std::string& name) const {
    const auto found = fields.find(name);
    return found == fields.end() ? "" : found->second;
  }
};

struct Breakdown {
  std::string reason;
  bool may_pass;  // as a refused connection may, and a bad certificate will not
};

// One or more transfers that belong together. Its members are called on the client's thread.
class Exchange {
 public:
  virtual ~Exchange() = default;

  virtual void on_data(const Head& head, std::string_view bytes) = 0;
  // Returns how long to wait before `request` is made again, if it is to be.
  virtual std::optional<plugbay::Duration> on_end(const Head& head,
                                                  const std::optional<Breakdown>& breakdown) = 0;
  // With what either of those has thrown. The exchange is over.
  virtual void on_failure(plugbay::Status status, std::string_view reason) = 0;

  Request request;
};

// It follows no redirect, and verifies TLS. Thread-safe.
class Client {
 public:
  Client();
  ~Client();

  void start(plugbay::Id id, std::unique_ptr<Exchange> exchange);
  void cancel(plugbay::Id id);

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

struct Url {
  // Throws unless it is an http or https one.
  explicit Url(const std::string& text, const std::string& base = {});

  std::string whole;
  std::string host;  // in lower case
  std::string port;
  bool has_credentials = false;
};

// Of an HTTP date. Negative if it is not one.
std::int64_t seconds_since_1970(const std::string& date);

}  // namespace http
