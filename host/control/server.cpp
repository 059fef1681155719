#include "control/server.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "control/operations.hpp"
#include "runtime/state_folder.hpp"

namespace plugbay::control {
namespace {

constexpr std::size_t most_clients = 512;
// For a client that has stopped reading its answer.
constexpr std::chrono::seconds last_write{2};

void write_error(platform::LocalStream& stream, Status status, std::string_view reason) {
  write_frame(stream, {{"status", to_abi(status)}}, reason);
}

}  // namespace

Server::Server(Runtime& runtime, Duration drain)
    : runtime_(runtime),
      drain_(drain),
      listener_(runtime::StatePaths{runtime.state_dir()}.control()),
      acceptor_([this] { accept_clients(); }) {}

void Server::accept_clients() {
  while (std::optional<platform::LocalStream> stream = listener_.accept()) {
    const std::lock_guard lock(mutex_);
    reap();
    if (!stream->peer_is_same_user()) {
      write_error(*stream, Status::invalid, "the host belongs to another user");
    } else if (connections_.size() >= most_clients) {
      write_error(*stream, Status::full,
                  fmt::format("the host already has {} clients, which is its limit", most_clients));
    } else {
      Connection& connection = connections_.emplace_back(Connection{std::move(*stream)});
      // Detached, so that its stack is freed as it ends; close() waits for `done`.
      std::thread([this, &connection] {
        serve(connection);
        const std::lock_guard held(mutex_);
        connection.done = true;
        if (!connection.waits_for_stop) connection.stream.hang_up();
        changed_.notify_all();
      }).detach();
    }
  }
}

void Server::serve(Connection& connection) {
  try {
    while (const std::optional<Frame> request = read_frame(connection.stream)) {
      if (request->number("protocol") != protocol_version) {
        throw Error(
            Status::unsupported,
            "the running host is another version of Plugbay; use its program, or restart it");
      }
      if (request->text("operation") == "stop-host") {
        connection.waits_for_stop = true;
        const Duration asked(request->number("timeout"));
        return runtime_.request_stop(asked > Duration::zero() ? asked : drain_);
      }
      const Frame answer = perform(runtime_, *request, connection.stream);
      write_frame(connection.stream, answer.header, answer.body);
    }
  } catch (const Error& error) {
    write_error(connection.stream, error.status(), error.what());
  } catch (const std::exception& error) {
    write_error(connection.stream, Status::failed, error.what());
  }
}

void Server::reap() {
  connections_.remove_if([this](Connection& connection) {
    if (!connection.done) return false;

    if (connection.waits_for_stop) waiting_for_stop_.push_back(std::move(connection.stream));
    return true;
  });
}

void Server::close() {
  listener_.close();
  if (acceptor_.joinable()) acceptor_.join();
  std::unique_lock lock(mutex_);
  const auto all_done = [this] { return std::ranges::all_of(connections_, &Connection::done); };
  for (Connection& connection : connections_) connection.stream.stop_reading();
  if (!changed_.wait_for(lock, last_write, all_done)) {
    for (Connection& connection : connections_) {
      if (!connection.done) connection.stream.hang_up();
    }
    changed_.wait(lock, all_done);
  }
  reap();
}

void Server::answer_stop_requests(const Outcome& outcome) {
  const std::string problems = fmt::format("{}", fmt::join(outcome.problems, "; "));
  for (platform::LocalStream& stream : std::exchange(waiting_for_stop_, {})) {
    write_frame(stream, {{"status", outcome.ok() ? PLUGBAY_OK : PLUGBAY_FAILED}},
                "the host has stopped, but " + problems);
  }
}

}  // namespace plugbay::control
