#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "kernel/agent.hpp"
#include "kernel/call.hpp"

namespace plugbay::kernel {

// The open requests. Each ends exactly once, because it ends by leaving this table.
// Its lock is taken before an agent's.
class Requests {
 public:
  explicit Requests(Kernel& kernel) : kernel_(kernel) {}

  // An agent, with the task it asks for; or a call from outside.
  struct Asker {
    Agent* agent = nullptr;
    plugbay_origin cause = {};
    std::shared_ptr<Call> call = {};
  };

  // Refuses an awaited request to an agent whose every task is waiting for this very request.
  Result check_cycle(const Asker& asker, const Agent& target) const;
  void open(MessagePtr request, Asker asker, Agent& target, Duration allowed);
  // From an earlier host, with what had been sent in answer.
  void resume(const MessagePtr& request, Asker asker, Agent& target, RequestPast past);

  Result answer(Agent& from, const plugbay_origin& to, const plugbay_outgoing& reply,
                Occasion occasion);
  // `reader` is null for a call from outside.
  bool read_part(const Agent* reader, Id request);
  // The receiver could not answer. Parts already sent are still delivered first.
  void fail(Id request, const Result& why);
  // The asker no longer waits: ends the request now and interrupts the work on it.
  bool cancel(const Agent* asker, Id request, const Result& why);
  void cancel_made_for(const Agent& asker, Id task, const Result& why);
  std::size_t cancel_trace(Id trace, const Result& why);
  // Ends every request to or from an agent that has ended.
  void end_all(const Agent& agent, const Result& why);

  // Ends only those to it that come from outside; the rest stay open for the next host.
  void end_outside_calls(const Agent& target, const Result& why);

  // Across nodes: requests_abroad.cpp
  Result take_answer(const plugbay_message& reply, Provenance provenance);
  // Nothing if it is not open; null for a caller outside.
  std::optional<const Agent*> asker_of(Id request) const;
  // Closes it without an answer.
  void hand_on(Id request);
  void cancel_to(const Agent& target, const Result& why);

  std::size_t size() const;
  // Each with its receiver.
  std::vector<std::pair<Agent*, Id>> made_for(const Agent& asker, Id task) const;
  // Whose replies the agent's tasks cannot finish without.
  std::vector<Agent*> awaited_by(const Agent& asker) const;
  // The receiver of each request that its tasks have made, and whether it has yet to take it.
  std::vector<std::pair<Agent*, bool>> made_for_tasks_by(const Agent& asker) const;

 private:
  struct Part {
    MessagePtr message;
    Charge charge;
  };
  struct Request {
    MessagePtr message;
    Asker asker;
    Agent* target;
    Alarm deadline = {};
    std::string gathered = {};  // the parts so far, for an asker that wants one reply
    Fifo<Part> parts = {};      // not yet read, for an asker that wants a stream
    std::size_t part_bytes = 0;
    bool wants_part = false;
    bool answered = false;

    bool gathers = false;  // its reader went with an earlier host

    bool streams() const { return !gathers && (message->origin.flags & PLUGBAY_STREAM) != 0; }
  };
  using Table = std::unordered_map<Id, Request, IdHash>;
  using Made = std::tuple<const Agent*, Id, Id>;  // asker, its task, request

  Result record_undelivered(Agent& from, const plugbay_origin& to, const plugbay_outgoing& reply,
                            const Provenance& provenance);
  Result answer_open(Table::iterator entry, Agent& from, const plugbay_outgoing& reply,
                     const Provenance& provenance);
  void close(Table::iterator entry);
  void cancel_abroad(Agent& envoy, Id request);
  Result send_reply(Table::iterator entry, Agent& from, const plugbay_outgoing& reply,
                    const Provenance& provenance);
  void send_error(Table::iterator entry, const Result& why);
  void pump(Table::iterator entry);
  void hand_over(Table::iterator entry, MessagePtr reply);
  std::vector<Id> made_by(const Agent& asker, const Id* task) const;

  Kernel& kernel_;
  mutable std::mutex mutex_;
  Table open_;
  std::set<Made> made_;
};

}  // namespace plugbay::kernel
