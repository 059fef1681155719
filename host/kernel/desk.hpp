#pragma once

#include <vector>

#include "kernel/alarms.hpp"
#include "kernel/command.hpp"
#include "kernel/mailbox.hpp"
#include "kernel/route.hpp"

namespace plugbay::kernel {

// What an agent needs only while it has work. An idle one gives it up.
struct Desk {
  struct Task {
    Task(MessagePtr taken, Time at) : message(std::move(taken)), taken_at(at) {}

    MessagePtr message;
    Time taken_at;
    Alarm deadline;
    Result interrupted;
    unsigned kills = 0;
  };
  struct Signal {
    MessagePtr message;  // none for an interrupt of the task in `cause`
    plugbay_origin cause;
  };

  bool has_work() const {
    return !mailbox.empty() || !ticks.empty() || !tasks.empty() || !signals.empty() ||
           !waiting_for_room.empty() || shutdown;
  }

  // The way for a task's message to leave, since a call may be reading it without a count.
  MessagePtr give_up(Task& task) {
    if (task.message == in_hand) kept_for_hand = task.message;
    return std::move(task.message);
  }

  std::vector<Task> tasks;
  const Message* in_hand = nullptr;
  MessagePtr kept_for_hand;
  Fifo<CommandPtr> commands;
  Fifo<MessagePtr> ticks;
  Fifo<Signal> signals;
  Fifo<Signal> waiting_for_room;
  Mailbox mailbox;
  RouteCache routes;    // used only on the strand
  MessagePtr shutdown;  // the event, held aside until the mail before it is done
  std::size_t task_signals = 0;
};

}  // namespace plugbay::kernel
