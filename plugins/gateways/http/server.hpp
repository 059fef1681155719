// An HTTP/1.1 server on one thread. It keeps Beast, which is slow to compile, from the other files.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace gateway {

// A request, and the way to answer it. Once it has ended or its client has gone, nothing is
// written.
class Exchange {
 public:
  virtual ~Exchange() = default;

  // By its name in lower case.
  virtual std::optional<std::string_view> header(std::string_view name) const = 0;

  virtual void respond(int status, std::string_view content_type, std::string_view content) = 0;
  // The first of these three begins a stream of server-sent events. The data is one line.
  virtual void begin_stream() = 0;
  virtual void event(std::string_view data, std::string_view name) = 0;
  virtual void end_stream() = 0;
  // For the client to set the pace. It is never called at once.
  virtual void when_drained(std::function<void()> action) = 0;

  void add_header(std::string_view name, std::string_view value) {
    added_headers.append(name).append(": ").append(value).append("\r\n");
  }

  std::string method;
  std::string path;  // as it was sent, without the query
  std::string body;  // only during Site::serve
  std::string added_headers;
  std::string_view route = "other";
  bool may_stream = false;  // so that a long silence can be broken by a comment
  bool is_streaming = false;
  std::function<void()> on_gone;
};

using ExchangePtr = std::shared_ptr<Exchange>;

class Site {
 public:
  virtual ~Site() = default;

  // Before the body is read. False if it has been answered.
  virtual bool admit(Exchange& exchange) = 0;
  virtual void serve(const ExchangePtr& exchange) = 0;
  virtual void refuse(Exchange& exchange, int status, std::string_view reason) = 0;
  virtual void count(const Exchange& exchange, int status, std::chrono::nanoseconds taken) = 0;
};

struct Limits {
  std::size_t connections;
  std::size_t body;
  std::chrono::nanoseconds patience;  // with a client that is to send or to read
};

struct Endpoint {
  // Throws unless it is an address and a port, or a port alone.
  explicit Endpoint(std::string_view text);

  std::string address;
  std::uint16_t port = 0;
  bool is_loopback = true;
};

bool is_ip_address(const std::string& text);

class Server {
 public:
  // Throws if it cannot listen there.
  Server(const Endpoint& endpoint, Limits limits, Site& site);
  ~Server();

  // These three from any thread.
  std::string url() const;
  std::size_t connections() const;
  void post(std::function<void()> action);

  void start();
  // On its own thread. Until then, clients wait.
  void begin_accepting();
  // Gives the exchanges under way so long to end, and ends the thread.
  void stop(std::chrono::nanoseconds grace);

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace gateway
