#pragma once

#include <unordered_map>

#include "journal/fold.hpp"
#include "kernel/fifo.hpp"

namespace plugbay::journal {

// Gives the same result as a Fold, but fast enough to keep up with the bus. Nearly all plain mail
// is taken in order and handled within its segment, and then leaves nothing behind. So this holds
// back each agent's short records, cancels those that add up to nothing, and gives the Fold the
// rest.
class QuickFold {
 public:
  explicit QuickFold(kernel::Past start) : fold_(std::move(start)) {}

  void add(RawRecord record);
  bool is_inside_send() const { return fold_.is_inside_send(); }
  kernel::Past finish() &&;

 private:
  struct Letter {
    std::uint64_t serial;
    std::int32_t steps;   // which stand for its id
    std::uint32_t place;  // of its record in `posts_`
  };
  struct Task {
    Letter letter;
    std::size_t first_send;
    bool is_handled;
  };
  // What the Fold has not been told of one agent.
  struct Held {
    std::string_view name;
    kernel::AgentPast* past;
    kernel::Fifo<Letter> waiting = {};
    std::vector<Task> tasks = {};          // all but the last are handled
    std::vector<std::int32_t> sends = {};  // of those tasks

    bool is_at_work() const { return !tasks.empty() && !tasks.back().is_handled; }
  };
  struct Parties {
    Held* sender = nullptr;  // found when first needed, since "external" is no agent
    std::vector<Held*> receivers;
    bool is_known = false;
  };

  void post(std::string_view record);
  bool take(ShortHead head);
  bool handle(ShortHead head);
  void add_long(RawRecord record);
  void release_for(std::string_view agent, Id message);

  Held& held(std::string_view name);
  Held& held(ShortHead head);
  Parties& parties(std::size_t route);
  void release(const Held& agent, Letter letter);
  void release_tasks(Held& agent);
  void release_all();

  Fold fold_;
  std::shared_ptr<const Glossary> glossary_;
  std::unordered_map<std::string_view, Held> by_name_;
  std::vector<Held*> by_number_;
  std::vector<Parties> routes_;
  std::string posts_;                                               // each record after its size
  std::unordered_map<std::uint32_t, kernel::MessagePtr> released_;  // by place, to be shared
};

}  // namespace plugbay::journal
