// What a coroutine can wait for. Context makes these.
#pragma once

#include <plugbay/detail/waiting.hpp>

#include <coroutine>
#include <optional>

namespace plugbay {

// A request that is already on its way, so several can run at once. Awaiting it gives the reply or
// throws its Error; dropping it cancels the request.
class [[nodiscard]] Answer {
 public:
  Answer(detail::Waiting& waiting, Id request) : ticket_(waiting, request) {}

  Id id() const { return ticket_.id(); }
  struct Awaiter : detail::TicketAwaiter {
    Message await_resume() const { return ticket->take(); }
  };
  Awaiter operator co_await() { return {{&ticket_}}; }

 private:
  detail::Ticket ticket_;
};

// A reply that arrives in parts. The sender is slowed to the pace at which they are read.
class [[nodiscard]] Stream {
 public:
  Stream(detail::Waiting& waiting, Id request) : ticket_(waiting, request) {}

  struct Next : detail::TicketAwaiter {
    template <class Promise>
    void await_suspend(std::coroutine_handle<Promise> coroutine) const {
      const Handle& handle = ticket->handle();
      handle.host().read_part(handle.self(), ticket->id());
      ticket->slot().park(coroutine);
    }
    std::optional<Message> await_resume() const {
      if (ticket->ended()) return std::nullopt;
      Message piece = ticket->take();
      if (!piece.is_part() && piece.text().empty()) return std::nullopt;
      return piece;
    }
  };
  // The next piece, or nothing after the last. Throws the Error that cut the stream.
  [[nodiscard]] Next next() { return {{&ticket_}}; }

 private:
  detail::Ticket ticket_;
};

class [[nodiscard]] Wake {
 public:
  Wake(detail::Waiting& waiting, Id wait) : ticket_(waiting, wait) {}

  struct Awaiter : detail::TicketAwaiter {
    void await_resume() const { ticket->take(); }
  };
  Awaiter operator co_await() { return {{&ticket_}}; }

 private:
  detail::Ticket ticket_;
};

// Ends the task in hand and waits for the next.
class [[nodiscard]] NextMail {
 public:
  explicit NextMail(detail::Waiting& waiting) : waiting_(&waiting) {}

  bool await_ready() const { return false; }
  template <class Promise>
  void await_suspend(std::coroutine_handle<Promise> coroutine) const {
    const Handle& handle = waiting_->handle;
    handle.check(handle.host().receive(handle.self()));
    detail::Fiber& fiber = *coroutine.promise().fiber;
    const auto task = std::exchange(fiber.task, std::nullopt);
    if (!std::exchange(fiber.is_deferred, false) && task) {
      handle.host().finish(handle.self(), task->id(), PLUGBAY_OK, {});
    }
    waiting_->mail.park(coroutine);
  }
  Message await_resume() const { return waiting_->mail.take(); }

 private:
  detail::Waiting* waiting_;
};

}  // namespace plugbay
