#pragma once

#include <span>
#include <string_view>

#include "kernel/result.hpp"
#include "kernel/tape.hpp"

namespace plugbay::kernel {

// How a message came to be sent, which decides how it is kept from being sent again.
enum class Occasion : std::uint8_t {
  other,    // from outside, by the host, or on a plugin's own thread
  take,     // during a delivery that can be fed again
  opening,  // in start
  loose,    // by run(), outside any task
  closing,  // in stop
  listed,   // from the manifest's list
  arrived,  // from another node; the mark is its parcel's stamp, and the address its lane
};

struct Provenance {
  Occasion occasion = Occasion::other;
  // Outside a take, a hash of the call; for the manifest's list, how many of it are now queued; and
  // for a reply in a take, how many of the payload's last bytes that call gave.
  std::uint64_t mark = 0;
  std::string_view address = {};  // as the plugin gave it
  plugbay_origin cause = {};      // of a request: the task that it is made for
  std::int64_t allowance = 0;     // the time until its deadline, if it has one
  Id id = {};                     // of a reply that has arrived
};

struct Posting {
  const Message* message;
  std::span<const std::string_view> receivers;  // none for a reply that nobody waits for
};

// Something about an agent that a later host must know. The comments say what the fields hold.
struct Note {
  enum class Kind : std::uint8_t {
    job,        // text: what the run was given to do
    synced,     // first, second: the segment and offset up to which all is on disk
    suspended,  // the host stopped cleanly, with work left
    started,    // text: the plugin; id: its build; first: its Traits; second: the generation
    resumed,    // the same, for the first instance after a recovery
    forgotten,  // id: a task that must not be fed again
    timer_set,  // text: its name; first: when it is due; second: its period; id: occasion and mark
    timer_cancelled,
    waits,  // id: the wait; first: when it ends
    waits_no_more,
    wants_part,  // id: the request
    subscribed,  // text: the topic; first: 1 or 0
    spawned,     // text: the child's entry, and `agent` its parent; first: the length of its name,
                 // which comes first
    ending,
    ended,
    shown,      // id: the last of the mail that its child process may begin before it is taken
    approved,   // id: the message
    requeued,   // id: mail that now comes last
    handed_on,  // id: a request that another node will answer to its asker
  };

  Kind kind;
  std::string_view agent = {};
  std::string_view text = {};
  plugbay_id id = {};
  std::int64_t first = 0;
  std::int64_t second = 0;
};

// What recovery may do with an agent's past.
enum Traits : std::uint32_t {
  saves = 1,
  has_effects = 2,
  repeatable = 4,
  is_tool = 8,
  persists = 16,
  has_independent_tasks = 32,
  runs_elsewhere = 64
};

// What the kernel needs of a journal. Every member is thread-safe. Once a write has failed, nothing
// more is recorded, so that what is there stays a true beginning of the run.
class Recorder {
 public:
  virtual ~Recorder() = default;

  // Called before anyone can see the messages. All are recorded or none, and a failure refuses
  // them.
  virtual Result accepted(std::span<const Posting> postings, const Provenance& provenance) = 0;
  // What the host said to a call other than a send or reply that succeeded.
  virtual void answered(std::string_view agent, const HostAnswer& answer, Occasion occasion) = 0;
  virtual void buried(std::string_view agent, const Message& message, const Result& why) = 0;
  // `is_break` if the state does not follow from the agent's past. `unechoed` are the hashes of the
  // loose sends that it has yet to repeat.
  virtual void snapshot(std::string_view agent, const std::optional<SavedState>& state,
                        bool is_break, std::span<const std::uint64_t> unechoed) = 0;
  virtual void note(const Note& note) = 0;

  // These are on every message's way, where a virtual call costs too much, so the journal defines
  // them. As `accepted`, for plain mail that was made from this envelope. False is a failure.
  bool posted(const Envelope& envelope, const Message& message, Occasion occasion,
              std::uint64_t mark);
  // The agent is about to be given this task, reply or wake. If false, it must not be.
  bool taken(const Label& agent, const Message& message);
  void handled(const Label& agent, Id message);
  // `handled` and then `taken`, for mail.
  bool moved_on(const Label& agent, Id done, const Message& next);

  Result accepted(const Message& message, std::span<const std::string_view> receivers,
                  const Provenance& provenance = {}) {
    const Posting posting{&message, receivers};
    return accepted({&posting, 1}, provenance);
  }
};

}  // namespace plugbay::kernel
