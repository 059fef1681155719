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
    mutable bool knows_of_interrupt = false;
  };
  struct Signal {
    MessagePtr message;  // none for an interrupt of the task in `cause`
    plugbay_origin cause;
  };

  bool has_work() const {
    return !mailbox.empty() || !ticks.empty() || !tasks.empty() || !signals.empty() ||
           !waiting_for_room.empty() || shutdown || !unapproved.empty();
  }
  bool has_more_than_mail() const {
    return !ticks.empty() || !tasks.empty() || !signals.empty() || !waiting_for_room.empty() ||
           !commands.empty();
  }

  // A plain handler's message, which is listed as a task only once somebody looks.
  const Message* in_hand = nullptr;
  RouteCache routes;  // used only on the strand
  Mailbox mailbox;
  std::vector<Task> tasks;
  Fifo<CommandPtr> commands;
  Fifo<MessagePtr> ticks;
  Fifo<Signal> signals;
  Fifo<Signal> waiting_for_room;
  MessagePtr shutdown;  // the event, held aside until the mail before it is done
  std::size_t task_signals = 0;
  std::vector<MessagePtr> unapproved;
};

}  // namespace plugbay::kernel
