#include "gateways/http/server.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <charconv>
#include <thread>

#include "common/text.hpp"
#include "gateways/http/connection.hpp"

namespace gateway {
namespace {

using namespace std::chrono_literals;
using net::ip::tcp;

// So many more are accepted just to be told that there is no room.
constexpr std::size_t most_surplus = 256;

void keep_from_children([[maybe_unused]] auto& socket) {
#ifndef _WIN32
  ::fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
#endif
}

}  // namespace

Endpoint::Endpoint(std::string_view text) {
  text = common::trimmed(text);
  const std::size_t colon = text.rfind(':');
  const std::string_view digits = text.substr(colon + 1);
  address = common::lower(common::trimmed(text.substr(0, colon == text.npos ? 0 : colon), "[]"));
  if (address.empty() || address == "localhost") address = "127.0.0.1";
  const char* const end = digits.data() + digits.size();
  const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), port);
  if (read.ec != std::errc() || read.ptr != end || !is_ip_address(address))
    common::refuse("write an IP address and a port, as in 127.0.0.1:8080");
  is_loopback = net::ip::make_address(address).is_loopback();
}

bool is_ip_address(const std::string& text) {
  beast::error_code error;
  net::ip::make_address(text, error);
  return !error;
}

struct Server::State {
  State(Limits limits, Site& site) : pool{limits, site} {}

  void accept() {
    acceptor.async_accept([this](beast::error_code error, tcp::socket socket) {
      if (!acceptor.is_open()) return;
      if (!error) admit(std::move(socket));
      if (!error && pool.open.size() < pool.limits.connections + most_surplus) return accept();
      // It is out of descriptors or of room, so others wait in the system's queue.
      pause.expires_after(100ms);
      pause.async_wait([this](beast::error_code) { accept(); });
    });
  }

  void admit(tcp::socket socket) {
    beast::error_code ignored;
    std::ignore = socket.set_option(tcp::no_delay(true), ignored);
    keep_from_children(socket);
    const bool is_surplus = pool.open.size() >= pool.limits.connections;
    const auto connection = std::make_shared<Connection>(std::move(socket), pool, is_surplus);
    pool.open.insert(connection);
    pool.size = pool.open.size();
    connection->read();
    if (!is_watching) watch();
  }

  void watch() {
    is_watching = !pool.open.empty();
    if (!is_watching) return;
    beat.expires_after(std::min<Clock::duration>(1s, pool.limits.patience));
    beat.async_wait([this](beast::error_code) {
      for (const auto& connection : all()) connection->check(Clock::now());
      watch();
    });
  }

  void wind_down(Clock::time_point deadline) {
    if (Clock::now() < deadline && std::ranges::any_of(pool.open, &Connection::is_busy)) {
      ending.expires_after(5ms);
      ending.async_wait([this, deadline](beast::error_code) { wind_down(deadline); });
      return;
    }
    for (const auto& connection : all()) {
      connection->cut_short();
      connection->close();
    }
    context.stop();
  }

  std::vector<std::shared_ptr<Connection>> all() const {
    return {pool.open.begin(), pool.open.end()};
  }

  net::io_context context{1};
  net::executor_work_guard<net::io_context::executor_type> work{context.get_executor()};
  Pool pool;
  tcp::acceptor acceptor{context};
  net::steady_timer pause{context};
  net::steady_timer beat{context};
  net::steady_timer ending{context};
  bool is_watching = false;
  std::string url;
  std::thread thread;
};

Server::Server(const Endpoint& endpoint, Limits limits, Site& site)
    : state_(std::make_unique<State>(limits, site)) {
  const tcp::endpoint local(net::ip::make_address(endpoint.address), endpoint.port);
  const std::string host =
      local.address().is_v6() ? "[" + endpoint.address + "]" : endpoint.address;
  tcp::acceptor& acceptor = state_->acceptor;
  try {
    acceptor.open(local.protocol());
    keep_from_children(acceptor);
#ifndef _WIN32
    acceptor.set_option(
        tcp::acceptor::reuse_address(true));  // which on Windows would share the port
#endif
    acceptor.bind(local);
    acceptor.listen();
  } catch (const boost::system::system_error& error) {
    throw plugbay::Error(plugbay::Status::failed, "cannot listen on " + host + ":" +
                                                      std::to_string(endpoint.port) + ": " +
                                                      error.code().message());
  }
  state_->url = "http://" + host + ":" + std::to_string(acceptor.local_endpoint().port());
}

Server::~Server() = default;

std::string Server::url() const {
  return state_->url;
}

std::size_t Server::connections() const {
  return state_->pool.size;
}

void Server::post(std::function<void()> action) {
  net::post(state_->context, std::move(action));
}

void Server::start() {
  state_->thread = std::thread([this] { state_->context.run(); });
}

void Server::begin_accepting() {
  state_->accept();
}

void Server::stop(std::chrono::nanoseconds grace) {
  if (!state_->thread.joinable()) return;
  post([state = state_.get(), grace] {
    beast::error_code ignored;
    std::ignore = state->acceptor.close(ignored);
    state->pool.is_closing = true;
    state->wind_down(Clock::now() + grace);
  });
  state_->thread.join();
}

}  // namespace gateway
