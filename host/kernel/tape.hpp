// What it takes to rebuild an instance after its process or its host has died: its last saved
// state, and all that it was given since.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kernel/clock.hpp"
#include "kernel/message.hpp"

namespace plugbay::kernel {

struct SavedState {
  std::uint32_t version = 0;
  std::string bytes;
};

enum class HostCall : std::uint8_t {
  send,
  reply,
  finish,
  read_part,
  wait,
  cancel,
  set_timer,
  cancel_timer,
  subscribe,
  unsubscribe,
  find,
  describe,
  spawn,
  dismiss,
  now,
  random,
};

// What the host said to one call.
struct HostAnswer {
  HostCall call;
  Status status = Status::ok;
  plugbay_id value = {};
  std::string text = {};  // its output, or the reason it failed
  // In a Take: how many sends followed this one, each with the next id. A task may make millions.
  std::uint32_t more_sends = 0;

  HostAnswer nth(std::uint32_t place) const { return {call, status, id_after(value, place), text}; }
};

// One delivery. When it is fed again, the host's answers come from here and nothing is sent twice.
struct Take {
  MessagePtr message;
  plugbay_origin cause;
  std::vector<HostAnswer> answers = {};
  bool complete = false;   // if not, calls past the recorded ones are real
  bool succeeded = false;  // under an earlier host, its task ended well here
  std::size_t next_answer = 0;
  std::uint32_t next_send = 0;  // within that answer

  bool begins_task() const {
    return message->kind == PLUGBAY_MAIL || message->kind == PLUGBAY_TIMER;
  }
  // Whether this call shows that its task no longer goes the way that it went.
  bool strays_by(HostCall call) const;
  // Nothing if the call is to be made for real.
  std::optional<HostAnswer> recall(HostCall call);
  void note(HostAnswer answer);
  // Of a send that succeeded.
  void add_send(Id message) {
    HostAnswer* const last = answers.empty() ? nullptr : &answers.back();
    if (last != nullptr && last->call == HostCall::send && last->status == Status::ok &&
        last->more_sends < INT32_MAX && id_after(last->value, last->more_sends + 1) == message) {
      ++last->more_sends;
    } else {
      answers.push_back({HostCall::send, Status::ok, message});
    }
  }
};

// Used only on its agent's strand.
class Tape {
 public:
  const std::optional<SavedState>& snapshot() const { return snapshot_; }
  void restart_from(std::optional<SavedState> snapshot, std::deque<Take> takes = {});

  Take& record(MessagePtr message, const plugbay_origin& cause);
  // Counts a delivery, recorded or not, towards the next snapshot.
  void count(const Message& message, const Take* take, Duration spent);
  bool is_worth_a_snapshot() const;
  // Then a snapshot cannot wait for the tasks in flight to end.
  bool is_too_long() const;

  // Null if the task began before the snapshot.
  MessagePtr message_of(Id task) const;
  bool holds(Id task) const { return message_of(task) != nullptr; }
  void forget(const std::function<bool(Id task)>& unwanted);

  void drop(const Take& take);

  void rewind();
  // The next take to feed again, or null.
  Take* upcoming() { return fed_ < takes_.size() ? &takes_[fed_] : nullptr; }
  void advance() { ++fed_; }

 private:
  std::optional<SavedState> snapshot_;
  std::deque<Take> takes_;
  std::size_t fed_ = 0;
  std::size_t deliveries_ = 0;
  std::size_t bytes_ = 0;
  Duration spent_ = Duration::zero();
};

}  // namespace plugbay::kernel
