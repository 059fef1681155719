#include "gateways/http/connection.hpp"

#include <boost/asio/post.hpp>
#include <charconv>

namespace gateway {
namespace {

constexpr std::uint32_t largest_head = 32U << 10U;
constexpr std::size_t most_unparsed = 2 * std::size_t{largest_head};
constexpr std::size_t all_bodies = 256U << 20U;
constexpr std::chrono::seconds longest_silence{15};

std::string_view plain(beast::string_view text) {
  return {text.data(), text.size()};
}

}  // namespace

class Connection::Turn final : public Exchange {
 public:
  std::optional<std::string_view> header(std::string_view name) const override {
    const auto found = fields.find({name.data(), name.size()});
    return found != fields.end() ? std::optional(plain(found->value())) : std::nullopt;
  }

  void respond(int code, std::string_view content_type, std::string_view content) override {
    if (connection == nullptr || is_streaming) return end_stream();
    std::string head = "Content-Length: " + std::to_string(content.size()) + "\r\n";
    if (!content_type.empty()) head.append("Content-Type: ").append(content_type).append("\r\n");
    connection->write_head(code, code == 204 ? "" : head);
    if (method != "HEAD") connection->write(content);
    connection->end_turn();
  }

  void begin_stream() override {
    if (connection == nullptr || std::exchange(is_streaming, true)) return;
    connection->is_last_ = connection->is_last_ || !has_chunks;
    connection->write_head(
        200, std::string("Content-Type: text/event-stream\r\nX-Accel-Buffering: no\r\n")
                 .append(has_chunks ? "Transfer-Encoding: chunked\r\n" : ""));
    connection->flush();
  }

  void event(std::string_view data, std::string_view name) override {
    std::string text = name.empty() ? "" : "event: " + std::string(name) + '\n';
    chunk(text.append("data: ").append(data).append("\n\n"));
  }

  void end_stream() override {
    chunk({});
    if (connection != nullptr) connection->end_turn();
  }

  void when_drained(std::function<void()> action) override {
    if (connection != nullptr && connection->is_writing_) {
      connection->on_drained_ = std::move(action);
    } else {
      net::post(executor, std::move(action));
    }
  }

  void chunk(std::string_view bytes) {
    begin_stream();
    if (connection == nullptr) return;
    std::array<char, 16> digits{};
    char* const end =
        std::to_chars(digits.data(), digits.data() + digits.size(), bytes.size(), 16).ptr;
    if (has_chunks) connection->write(std::string(digits.data(), end) + "\r\n");
    connection->write(bytes);
    if (has_chunks) connection->write("\r\n");
    connection->flush();
  }

  Connection* connection = nullptr;  // until it has ended
  net::any_io_executor executor;
  beast::http::fields fields;
  Clock::time_point began = Clock::now();
  int status = 499;  // as servers log a client that left first
  bool has_chunks = true;
};

Connection::Connection(net::ip::tcp::socket socket, Pool& pool, bool is_surplus)
    : socket_(std::move(socket)), pool_(pool), is_surplus_(is_surplus) {}

void Connection::read() {
  if (is_reading_ || !socket_.is_open() || unparsed_.size() >= most_unparsed) return;
  is_reading_ = true;
  socket_.async_read_some(net::buffer(arrived_), [this, self = shared_from_this()](
                                                     beast::error_code error, std::size_t size) {
    is_reading_ = false;
    if (error) return close();
    // After the last answer it reads on, since a close with unread bytes could destroy that.
    if (!is_last_) unparsed_.append(arrived_.data(), size);
    needs_more_ = false;
    parse();
  });
}

void Connection::parse() {
  while (socket_.is_open() && !is_served_ && !is_last_ && !needs_more_ && !unparsed_.empty() &&
         (current_ || !is_writing_))
    parse_step();
  read();
}

void Connection::parse_step() {
  namespace http = beast::http;
  if (!parser_) {
    parser_.emplace();
    parser_->header_limit(largest_head);
    parser_->body_limit(pool_.limits.body);
    last_progress_ = Clock::now();
  }
  beast::error_code error;
  unparsed_.erase(0, parser_->put(net::buffer(unparsed_), error));
  needs_more_ = error == http::error::need_more;
  if (error == http::error::body_limit)
    return refuse(413,
                  "the body is past the limit of " + std::to_string(pool_.limits.body) + " bytes");
  if (error == http::error::header_limit || (needs_more_ && unparsed_.size() >= most_unparsed))
    return refuse(431, "the head is past the limit of 32 KiB");
  if (needs_more_) return;
  if (error) return refuse(400, "this is not HTTP/1.1: " + error.message());

  if (!current_) {
    if (is_surplus_) return refuse(429, "the gateway is at its max_connections");
    begin_turn();
    const std::shared_ptr<Turn> turn = current_;
    if (!pool_.site.admit(*turn)) return;
    if (!parser_->is_done() && beast::iequals(turn->fields[http::field::expect], "100-continue")) {
      write("HTTP/1.1 100 Continue\r\n\r\n");
      flush();
    }
  }
  const std::size_t held = parser_->get().body().size();
  pool_.body_bytes += held - std::exchange(body_bytes_, held);
  if (pool_.body_bytes > std::max(all_bodies, pool_.limits.body))
    return refuse(429, "too many large requests are arriving at once");
  if (!parser_->is_done()) return;

  const std::shared_ptr<Turn> turn = current_;
  turn->body = std::move(parser_->get().body());
  is_served_ = true;
  last_progress_ = Clock::now();
  pool_.site.serve(turn);
  std::string().swap(turn->body);
  release_body();
}

void Connection::begin_turn() {
  current_ = std::make_shared<Turn>();
  current_->connection = this;
  current_->executor = socket_.get_executor();
  if (!parser_ || !parser_->is_header_done()) return;
  const auto& request = parser_->get();
  const std::string_view target = plain(request.target());
  current_->method = plain(request.method_string());
  current_->path = target.substr(0, target.find('?'));
  current_->fields = static_cast<const beast::http::fields&>(request);
  current_->has_chunks = request.version() >= 11;
}

void Connection::refuse(int status, std::string_view reason) {
  if (!current_) begin_turn();
  is_last_ = true;
  const std::shared_ptr<Turn> turn = current_;
  pool_.site.refuse(*turn, status, reason);
}

void Connection::release_body() {
  pool_.body_bytes -= std::exchange(body_bytes_, 0);
}

void Connection::write_head(int status, std::string_view fields) {
  is_last_ =
      is_last_ || pool_.is_closing || !parser_ || !parser_->is_done() || !parser_->keep_alive();
  current_->status = status;
  unwritten_.append("HTTP/1.1 ")
      .append(std::to_string(status))
      .append(" ")
      .append(plain(beast::http::obsolete_reason(static_cast<beast::http::status>(status))))
      .append("\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n")
      .append(is_last_               ? "Connection: close\r\n"
              : current_->has_chunks ? ""
                                     : "Connection: keep-alive\r\n")
      .append(fields)
      .append(current_->added_headers)
      .append("\r\n");
}

void Connection::write(std::string_view bytes) {
  unwritten_ += bytes;
}

void Connection::flush() {
  if (is_writing_ || !socket_.is_open()) return;
  if (written_ == writing_.size()) {
    std::string().swap(writing_);
    writing_.swap(unwritten_);
    written_ = 0;
  }
  if (writing_.empty()) return;
  is_writing_ = true;
  last_progress_ = Clock::now();
  socket_.async_write_some(
      net::buffer(writing_) + written_,
      [this, self = shared_from_this()](beast::error_code error, std::size_t size) {
        is_writing_ = false;
        if (error) return close();
        written_ += size;
        flush();
        if (!is_writing_) after_write();
      });
}

void Connection::after_write() {
  if (on_drained_) std::exchange(on_drained_, nullptr)();
  if (current_ || !is_last_) return parse();
  beast::error_code gone;
  std::ignore = socket_.shutdown(net::ip::tcp::socket::shutdown_send, gone);
  unparsed_.clear();
  read();
}

void Connection::end_turn() {
  const std::shared_ptr<Turn> turn = std::exchange(current_, nullptr);
  turn->connection = nullptr;
  turn->on_gone = nullptr;
  pool_.site.count(*turn, turn->status, Clock::now() - turn->began);
  parser_.reset();
  release_body();
  is_served_ = false;
  last_progress_ = Clock::now();
  flush();
  if (!is_writing_ && socket_.is_open())
    net::post(socket_.get_executor(), [this, self = shared_from_this()] { after_write(); });
}

void Connection::check(Clock::time_point now) {
  const Clock::duration silence = now - last_progress_;
  if (is_served_ && !is_writing_) {
    if (silence > longest_silence && (current_->may_stream || current_->is_streaming))
      current_->chunk(":\n\n");
  } else if (silence > (is_surplus_ ? std::chrono::seconds(1) : pool_.limits.patience)) {
    parser_ && !is_writing_ ? refuse(408, "the request took too long to arrive") : close();
  }
}

void Connection::cut_short() {
  if (current_) refuse(503, "the gateway has stopped");
}

void Connection::close() {
  if (!socket_.is_open()) return;
  const std::shared_ptr<Connection> self = shared_from_this();
  beast::error_code ignored;
  std::ignore = socket_.close(ignored);
  pool_.open.erase(self);
  pool_.size = pool_.open.size();
  if (current_) {
    const std::function<void()> on_gone = std::move(current_->on_gone);
    end_turn();
    if (on_gone) on_gone();
  }
  if (on_drained_) std::exchange(on_drained_, nullptr)();
}

}  // namespace gateway
