// Connects suspended coroutines to the messages that resume them.
#pragma once

#include <plugbay/handle.hpp>
#include <plugbay/task.hpp>

#include <coroutine>
#include <map>
#include <optional>
#include <utility>

namespace plugbay::detail {

// Room for one message, and the coroutine that waits for it.
struct Slot {
  std::optional<Message> message;
  Fiber* fiber = nullptr;
  std::coroutine_handle<> sleeper;

  template <class Promise>
  void park(std::coroutine_handle<Promise> coroutine) {
    fiber = coroutine.promise().fiber;
    sleeper = coroutine;
  }
  // Returns the fiber that can now go on, if one was waiting.
  Fiber* fill(const Message& arrived) {
    message = arrived;
    if (!sleeper) return nullptr;
    fiber->next = std::exchange(sleeper, nullptr);
    return fiber;
  }
  Message take() { return std::exchange(message, std::nullopt).value(); }
};

struct Waiting {
  Handle handle;
  std::map<Id, Slot> slots = {};  // by the id of the request or wait
  Slot mail = {};
  Fiber* running = nullptr;
};

// Owns the slot of one request or wait, and cancels it if dropped before its end.
class Ticket {
 public:
  Ticket(Waiting& waiting, Id id) : waiting_(&waiting), id_(id), slot_(&waiting.slots[id]) {}
  Ticket(Ticket&& other) noexcept
      : waiting_(other.waiting_),
        id_(other.id_),
        slot_(std::exchange(other.slot_, nullptr)),
        ended_(other.ended_) {}
  Ticket& operator=(Ticket&&) = delete;
  ~Ticket() {
    if (slot_ == nullptr) return;
    waiting_->slots.erase(id_);
    if (!ended_) waiting_->handle.cancel(id_);
  }

  Id id() const { return id_; }
  const Handle& handle() const { return waiting_->handle; }
  Slot& slot() const { return *slot_; }
  bool ended() const { return ended_; }
  Message take() {
    if (ended_) throw Error(Status::invalid, "this was awaited already");
    Message message = slot_->take();
    ended_ = !message.is_part();
    message.throw_if_failed();
    return message;
  }

 private:
  Waiting* waiting_;
  Id id_;
  Slot* slot_;
  bool ended_ = false;
};

struct TicketAwaiter {
  Ticket* ticket;

  bool await_ready() const { return ticket->ended() || ticket->slot().message.has_value(); }
  template <class Promise>
  void await_suspend(std::coroutine_handle<Promise> coroutine) const {
    ticket->slot().park(coroutine);
  }
};

}  // namespace plugbay::detail
