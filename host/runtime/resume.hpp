#pragma once

#include <map>
#include <set>

#include "runtime/system.hpp"

namespace plugbay::runtime {

// Gives the agents what the journal kept of an unfinished run, or of agents that persist.
class Resumption {
 public:
  // Before anything is initialised.
  explicit Resumption(System& system);

  // Those that had ended for good, which are not to be started.
  bool has_ended(const kernel::Agent& agent) const { return ended_.contains(&agent); }
  std::size_t listed() const { return opening_.past.listed; }
  // After all have started, and before any is given anything.
  void complete();

 private:
  void respawn();
  void tell_of_other_build(const kernel::Agent& agent, const kernel::AgentPast& past) const;
  void inherit(kernel::Agent& agent, kernel::AgentPast& past);
  kernel::Result settle(const kernel::Agent& agent, const kernel::AgentPast& past,
                        const kernel::AgentPast::Mail& mail, bool& is_done) const;
  kernel::MessagePtr renewed(const kernel::AgentPast& past,
                             const kernel::AgentPast::Mail& mail) const;
  void bury(const std::string& agent, const kernel::Message& message, const kernel::Result& why);
  void reopen_requests();
  void rearm(kernel::Agent& agent, const kernel::AgentPast& past);

  System& system_;
  journal::Opening opening_;
  std::set<const kernel::Agent*> ended_;
  std::map<Id, kernel::MessagePtr> requests_;  // as they now lie in mailboxes
  std::map<Id, kernel::Result> failed_;
  std::map<std::pair<const kernel::Agent*, std::string>, kernel::MessagePtr> ticks_;
  std::set<std::pair<std::string, Id>> dropped_tasks_;
  std::uint64_t messages_ = 0;
};

}  // namespace plugbay::runtime
