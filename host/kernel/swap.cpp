#include "kernel/swap.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "kernel/kernel.hpp"
#include "text/units.hpp"

namespace plugbay::kernel {
namespace {

using namespace std::chrono_literals;

constexpr Duration review_period = 5ms;
// A request that a handler has left open may be answered only from that instance's memory.
constexpr Duration patience_for_requests = 1s;
constexpr Duration last_wait = 5s;

// Each phase runs on every member's strand, and the last to finish begins the next, so the thread
// that waits for the swap is never on the way.
class Swap : public std::enable_shared_from_this<Swap> {
 public:
  explicit Swap(Kernel& kernel) : kernel_(kernel) {}

  Result prepare(const std::vector<Replacement>& replacements) {
    members_.reserve(replacements.size());
    for (const Replacement& each : replacements) {
      Member& member = members_.emplace_back(
          Member{each, each.agent->spec(), std::make_unique<Instance>(*each.agent, each.spec)});
      const Result result =
          member.instance->init(each.keeps_state ? each.agent->next_generation() : 0);
      if (!result.ok()) return blame(member, "failed in init", result);
    }
    return {};
  }

  SwapResult run(Duration drain) {
    const Time deadline = after(drain);
    const Time end_of_patience = after(std::min(patience_for_requests, drain / 2));
    began_ = Clock::now();
    waiting_for_ = members_.size();
    review({}, true);
    const auto is_done = [this] { return phase_ == Phase::done; };
    while (!kernel_.changes.wait_until(after(review_period), is_done)) {
      if (Clock::now() >= deadline || kernel_.stopping) {
        if (give_up(drain) || kernel_.changes.wait_until(after(last_wait), is_done)) break;
        const Result stuck{
            Status::timed_out,
            unrest() + ", in the middle of the swap; it is undone when that returns"};
        const std::lock_guard lock(mutex_);
        if (phase_ >= Phase::settling && result_.ok()) break;
        fail(stuck);
        return {stuck};
      }
      review(needed_by_the_restless(), Clock::now() < end_of_patience);
    }
    const std::lock_guard lock(mutex_);
    return {result_, ended_ - began_};
  }

  // Off the strands, so that freeing the old build holds up no mail.
  void clean_up() {
    if (phase_ != Phase::done) return;
    for (Member& member : members_) {
      member.spare.reset();
      member.instance.reset();
    }
  }

 private:
  enum class Phase { draining, restoring, starting, settling, done };
  enum class Holding { no, patiently, strictly };

  struct Member : Replacement {
    SpecPtr old_spec;
    std::unique_ptr<Instance> instance;  // the new one, and after the exchange the old
    std::unique_ptr<Instance> spare = {};
    std::optional<SavedState> state = {};
    Holding holding = Holding::no;
    unsigned round = 0;
    bool at_rest = false;
    bool exchanged = false;
  };

  static Result blame(const Member& member, std::string_view what, const Result& result) {
    return {result.status, fmt::format("\"{}\" {}: {}", member.agent->name(), what, result.reason)};
  }

  // Those whose mail a task in flight is waiting on, however indirectly.
  std::unordered_set<const Agent*> needed_by_the_restless() {
    std::vector<const Agent*> unvisited;
    for (const Member& member : members_) {
      if (member.agent->report().active > 0) unvisited.push_back(member.agent);
    }
    std::unordered_set<const Agent*> seen(unvisited.begin(), unvisited.end());
    std::unordered_set<const Agent*> needed;
    while (!unvisited.empty()) {
      const Agent* const agent = unvisited.back();
      unvisited.pop_back();
      std::vector<Agent*> others = agent->full_receivers();
      needed.insert(others.begin(), others.end());
      for (const auto& [target, is_queued] : kernel_.requests.made_for_tasks_by(*agent)) {
        if (is_queued) needed.insert(target);
        others.push_back(target);
      }
      for (const Agent* other : others) {
        if (seen.insert(other).second) unvisited.push_back(other);
      }
    }
    return needed;
  }

  // Holds every member but those that must take mail for another to come to rest.
  void review(const std::unordered_set<const Agent*>& needed, bool patient) {
    const std::lock_guard lock(mutex_);
    if (phase_ != Phase::draining) return;
    for (Member& member : members_) {
      const Holding wanted = needed.contains(member.agent) ? Holding::no
                             : patient                     ? Holding::patiently
                                                           : Holding::strictly;
      if (wanted == member.holding || (member.at_rest && wanted != Holding::no)) continue;
      member.holding = wanted;
      if (std::exchange(member.at_rest, false)) ++waiting_for_;
      const unsigned round = ++member.round;
      if (wanted == Holding::no) {
        member.agent->release();
      } else {
        member.agent->hold(patient, [self = shared_from_this(), &member, round] {
          self->note_rest(member, round);
        });
      }
    }
  }

  void note_rest(Member& member, unsigned round) {
    const std::lock_guard lock(mutex_);
    if (phase_ != Phase::draining || round != member.round) return;
    member.at_rest = true;
    if (--waiting_for_ == 0) begin(Phase::restoring);
  }

  // True if nothing had been touched yet.
  bool give_up(Duration drain) {
    const std::string why = kernel_.stopping
                                ? "the host is stopping"
                                : fmt::format("after {}, {}", text::duration_text(drain), unrest());
    const std::lock_guard lock(mutex_);
    if (phase_ != Phase::draining) return false;
    fail({Status::timed_out, why});
    for (Member& member : members_) member.agent->release();
    phase_ = Phase::done;
    return true;
  }

  std::string unrest() const {
    for (const Member& member : members_) {
      if (std::string why = member.agent->unrest(); !why.empty()) return why;
    }
    return "its agents were never all between tasks at once";
  }

  void fail(Result why) {
    if (result_.ok()) result_ = std::move(why);
  }

  void begin(Phase phase) {
    phase_ = phase;
    waiting_for_ = members_.size();
    for (Member& member : members_) {
      member.agent->freeze_for(
          [self = shared_from_this(), &member, phase, succeeds = result_.ok()] {
            self->finish(phase, phase == Phase::restoring  ? restore(member)
                                : phase == Phase::starting ? start(member)
                                                           : settle(member, succeeds));
          });
    }
  }

  void finish(Phase phase, Result result) {
    const std::lock_guard lock(mutex_);
    if (!result.ok()) fail(std::move(result));
    if (--waiting_for_ > 0) return;
    if (phase != Phase::settling)
      return begin(phase == Phase::restoring && result_.ok() ? Phase::starting : Phase::settling);
    ended_ = Clock::now();
    phase_ = Phase::done;
    kernel_.changes.notify();
  }

  static Result restore(Member& member) {
    if (const Result saved = member.agent->capture(member.state); !saved.ok())
      return blame(member, "could not save its state", saved);
    try {
      if (member.with_state) member.with_state(member.state);
    } catch (const std::exception& error) {
      return {Status::failed, error.what()};
    }
    const Result restored = member.keeps_state ? member.instance->restore(member.state) : Result();
    return restored.ok() ? restored : blame(member, "refused the saved state", restored);
  }

  static Result start(Member& member) {
    if (member.agent->state() == State::shutdown) return {};
    member.exchanged = true;
    const Result started = member.agent->exchange(member.instance, member.spec);
    return started.ok() ? started : blame(member, "failed to start", started);
  }

  static Result settle(Member& member, bool succeeds) {
    if (member.exchanged && succeeds) {
      member.agent->adopt(member.keeps_state ? std::move(member.state) : std::nullopt,
                          member.keeps_state);
      if (member.before_release) member.before_release();
    } else if (member.exchanged) {
      member.agent->revert(member.spare, member.old_spec, std::move(member.state));
    } else if (succeeds) {
      member.agent->rewire(member.spec);
    }
    member.agent->release();
    return {};
  }

  Kernel& kernel_;
  std::vector<Member> members_;
  std::mutex mutex_;
  std::atomic<Phase> phase_ = Phase::draining;
  std::size_t waiting_for_ = 0;
  Result result_;
  Time began_;
  Time ended_;
};

}  // namespace

SwapResult swap_instances(Kernel& kernel, const std::vector<Replacement>& replacements,
                          Duration drain) {
  if (replacements.empty()) return {};
  const auto swap = std::make_shared<Swap>(kernel);
  if (Result prepared = swap->prepare(replacements); !prepared.ok()) return {std::move(prepared)};
  SwapResult result = swap->run(drain);
  swap->clean_up();
  return result;
}

}  // namespace plugbay::kernel
