// Byte streams between processes of one user on one machine.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "platform/descriptor.hpp"

namespace plugbay::platform {

class LocalStream {
 public:
  explicit LocalStream(Descriptor socket);
  // Nothing if nobody listens there. Throws if the listener is another user's.
  static std::optional<LocalStream> connect(const std::filesystem::path& path);

  // Two ends for talking to a child process.
  static std::pair<LocalStream, LocalStream> pair();

  const Descriptor& descriptor() const { return socket_; }
  // Makes read_some give up after this long.
  void set_read_timeout(std::chrono::milliseconds timeout);
  // The count of bytes read, which is 0 once the other end has gone; nothing if the time ran out.
  std::optional<std::size_t> read_some(std::span<char> buffer);
  // Nothing waits for ever. Returns whether the other end has gone.
  bool wait_for_hang_up(std::optional<std::chrono::milliseconds> timeout) const;

  // Both are false once the other end has gone.
  bool read_exactly(std::span<char> buffer);
  bool write(std::string_view bytes);

  bool peer_has_gone() const { return wait_for_hang_up(std::chrono::milliseconds(0)); }
  bool peer_is_same_user() const;
  // From any thread: ends the read that is waiting, and every later one.
  void stop_reading();
  // The same for writes too.
  void hang_up();

 private:
  struct State;  // for a system on which the descriptor is not enough

  Descriptor socket_;
  std::shared_ptr<State> state_;
};

class LocalListener {
 public:
  // Replaces whatever a dead process left at the path, which may be of any length.
  explicit LocalListener(std::filesystem::path path);
  ~LocalListener();

  // Nothing once it is closed.
  std::optional<LocalStream> accept();
  // From any thread.
  void close();

 private:
  struct State;

  std::filesystem::path path_;
  Descriptor socket_;
  std::shared_ptr<State> state_;
  bool closed_ = false;
};

}  // namespace plugbay::platform
