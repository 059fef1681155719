#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <unordered_map>

#include "journal/fold.hpp"
#include "journal/reader.hpp"
#include "kernel/fifo.hpp"

namespace plugbay::journal {

// Gives the same result as a Fold, but fast enough to keep up with the bus. Nearly all plain mail
// is taken in order and soon handled, and then leaves nothing behind. So this holds back each
// agent's short records, cancels those that add up to nothing, and releases the rest to a Fold.
class QuickFold {
 public:
  explicit QuickFold(kernel::Past start) : fold_(std::move(start)) {}

  // To the end. Returns the position after the last record that counts, if any did.
  std::optional<Position> read(Reader& reader);
  kernel::Past finish() &&;

 private:
  // The short Accepted records of one segment.
  struct Posts {
    std::shared_ptr<const Glossary> glossary;
    std::string records = {};  // each after its size, and then unused room
    std::size_t used = 0;
    std::unordered_map<std::uint32_t, kernel::MessagePtr> released = {};  // by place, to be shared

    // Returns its place.
    std::uint32_t keep(std::string_view record);
  };
  struct Letter {
    std::uint64_t serial;
    std::uint64_t low_half;  // of its id, which is enough to tell it from any other
    std::uint32_t posts;     // counted from the first that there ever was
    std::uint32_t place;
  };
  struct Task {
    Letter letter;
    std::size_t first_send;
  };
  // What the Fold has not been told of one agent.
  struct Held {
    std::string name;
    kernel::AgentPast* past;
    kernel::Fifo<Letter> waiting = {};
    bool is_at_work = false;
    bool may_take = false;      // the Fold holds nothing that a take would change
    bool is_fed_again = false;  // as of when it last came to that
    boost::container::small_vector<Task, 1> tasks =
        {};  // all handled, but for the last if it is at work
    boost::container::small_vector<Id, 1> sends = {};  // of those tasks
  };
  struct Parties {
    Held* sender = nullptr;  // found when first needed, since "external" is no agent
    boost::container::small_vector<Held*, 1> receivers;
    bool is_known = false;
  };

  bool add_short(std::string_view record);
  void post(std::string_view record);
  void take(ShortHead head);
  void handle(ShortHead head);
  void add_long(std::string_view bytes);
  void begin_segment(const Glossary& glossary);

  Held& held(std::string_view name);
  Held& held(ShortHead head);
  Held& number_agent(std::uint32_t number);
  Parties& number_route(std::uint32_t number);
  Held& sender_of(std::uint32_t route);
  static bool prepare_to_take(Held& agent);
  void note_send_outside(Held& sender, const PostHead& post, std::string_view record);

  Id release(const Held& agent, Letter letter);
  void release_for(std::string_view agent, Id message);
  void release_tasks(Held& agent);
  void release_oldest_posts();

  Fold fold_;
  std::deque<Held> agents_;
  boost::unordered_flat_map<std::string_view, Held*, std::hash<std::string_view>> by_name_;
  std::deque<Posts> posts_;
  std::string spare_;
  std::uint32_t first_posts_ = 0;
  std::uint32_t last_posts_ = 0;
  // Of the present segment.
  const Glossary* glossary_ = nullptr;
  std::vector<Held*> by_number_;
  std::vector<Parties> routes_;
};

}  // namespace plugbay::journal
