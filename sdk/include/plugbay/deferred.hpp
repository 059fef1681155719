// A task that outlives its handler.
#pragma once

#include <plugbay/handle.hpp>

#include <string_view>
#include <utility>

namespace plugbay {

// Keeps its task in flight, counting against max_concurrent_tasks, until reply() or fail() is
// called on any thread. Dropping it unanswered fails the task, so that no caller waits in vain.
class [[nodiscard]] Deferred {
 public:
  Deferred(const Handle& handle, const Message& message) : handle_(handle), message_(message) {}
  Deferred(Deferred&& other) noexcept
      : handle_(other.handle_),
        message_(other.message()),
        open_(std::exchange(other.open_, false)) {}
  Deferred& operator=(Deferred other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(message_, other.message_);
    std::swap(open_, other.open_);
    return *this;
  }
  ~Deferred() { fail("the deferred task was dropped without a reply"); }

  const Message& message() const { return message_; }

  // Does nothing once the agent has stopped: the caller has had its error by then.
  void reply(const Payload& payload = Payload()) {
    if (!open_) return;
    try {
      handle_.reply(message_, payload);
      end(Status::ok, {});
    } catch (const Error& error) {
      end(error.status(), error.what());
    }
  }
  // For mail that needs no reply.
  void done() { end(Status::ok, {}); }
  void fail(std::string_view reason, Status status = Status::failed) { end(status, reason); }

  bool is_interrupted() const {
    return handle_.host().interrupted(handle_.self(), message_.id()) != PLUGBAY_OK;
  }

 private:
  void end(Status status, std::string_view reason) {
    if (!std::exchange(open_, false)) return;
    handle_.host().finish(handle_.self(), message_.id(), to_abi(status), to_abi(reason));
  }

  Handle handle_;
  Message message_;
  bool open_ = true;
};

}  // namespace plugbay
