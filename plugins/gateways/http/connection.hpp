#pragma once

#include <array>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <set>

#include "gateways/http/server.hpp"

namespace gateway {

namespace net = boost::asio;
namespace beast = boost::beast;
using Clock = std::chrono::steady_clock;

class Connection;

// What the connections of one server share.
struct Pool {
  Limits limits;
  Site& site;
  std::set<std::shared_ptr<Connection>> open = {};
  std::atomic<std::size_t> size = 0;
  std::size_t body_bytes = 0;  // of requests that are being read
  bool is_closing = false;
};

// It reads even while it answers, to learn at once that its client has gone.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  // One that is `surplus` only says so.
  Connection(net::ip::tcp::socket socket, Pool& pool, bool is_surplus);

  void read();
  // About once a second.
  void check(Clock::time_point now);
  bool is_busy() const { return current_ != nullptr || is_writing_; }
  // Says why, if it has an answer still to begin.
  void cut_short();
  void close();

 private:
  class Turn;
  using Parser = beast::http::request_parser<beast::http::string_body>;

  void parse();
  void parse_step();
  void begin_turn();
  void refuse(int status, std::string_view reason);
  void release_body();
  void write_head(int status, std::string_view fields);
  void write(std::string_view bytes);
  void flush();
  void end_turn();
  void after_write();

  net::ip::tcp::socket socket_;
  Pool& pool_;
  std::array<char, 4096> arrived_;
  std::string unparsed_;
  std::optional<Parser> parser_;
  std::shared_ptr<Turn> current_;
  std::string writing_;
  std::size_t written_ = 0;
  std::string unwritten_;
  std::function<void()> on_drained_;
  std::size_t body_bytes_ = 0;
  Clock::time_point last_progress_ = Clock::now();
  bool is_surplus_;
  bool is_reading_ = false;
  bool is_writing_ = false;
  bool is_served_ = false;  // the whole request is with the site
  bool needs_more_ = false;
  bool is_last_ = false;
};

}  // namespace gateway
