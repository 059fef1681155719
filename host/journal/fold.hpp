#pragma once

#include "journal/raw_record.hpp"
#include "kernel/past.hpp"

namespace plugbay::journal {

// Reduces a run's records to what is still needed of them. Recovery, trimming and replay all see a
// run through this one reading of it.
class Fold {
 public:
  explicit Fold(kernel::Past start = {}) : past(std::move(start)) {}

  void add(RawRecord record);
  // Part of a send to several addresses has been read. It counts only once the rest has.
  bool is_inside_send() const { return !held_.empty(); }

  // The steps of add(), for a QuickFold.
  kernel::AgentPast& agent(std::string_view name);
  static kernel::MessagePtr message_of(const Accepted& record);
  static void note_send(kernel::AgentPast& sender, kernel::HostCall call, Id message,
                        const kernel::Provenance& provenance);
  void take(const Taken& record);
  void finish(std::string_view name, Id task, bool buried);

  kernel::Past past;

 private:
  void accept(const Accepted& record, bool is_first);
  void accept_mail(const Accepted& record, const kernel::MessagePtr& message);
  void accept_reply(const Accepted& record, const kernel::MessagePtr& reply);
  void snapshot(const Snapshot& record);
  void note(const kernel::Note& note);
  void note_for(kernel::AgentPast& owner, const kernel::Note& note);

  std::vector<std::string> held_;
};

}  // namespace plugbay::journal
