// Every sender sends 1 to `count` to every receiver.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "mail.hpp"
#include "native/scenario.hpp"
#include "native/work.hpp"

namespace bench {

// Mailboxes have no bound, so it keeps two windows in flight.
class Sender : public caf::event_based_actor {
 public:
  Sender(caf::actor_config& config, const Scenario& scenario, std::vector<caf::actor> receivers)
      : event_based_actor(config),
        scenario_(scenario),
        receivers_(std::move(receivers)),
        large_(scenario.bytes, 'x') {}

  caf::behavior make_behavior() override {
    return {[this](Credit) {
              if (++credits_ % receivers_.size() == 0) send_window();
            },
            [this](Go) {
              send_window();
              send_window();
            }};
  }

 private:
  void send_window() {
    if (sent_ == scenario_.count) return;
    const Value last = std::min(sent_ + scenario_.window, scenario_.count);
    while (sent_ < last) {
      if (scenario_.is_large()) {
        write_front(large_, ++sent_);
        send_to_all(caf::make_message(large_));  // one copy, which all share
      } else {
        send_to_all(++sent_);
      }
    }
    send_to_all(Mark::value);
  }

  template <class Content>
  void send_to_all(const Content& content) {
    for (const caf::actor& receiver : receivers_) send(receiver, content);
  }

  Scenario scenario_;
  std::vector<caf::actor> receivers_;
  std::string large_;
  Value sent_ = 0;
  std::uint64_t credits_ = 0;
};

struct Receiver {
  Tally tally;
  caf::message first_large;
};

inline caf::behavior receiver(caf::stateful_actor<Receiver>* self, const Scenario& scenario,
                              const caf::actor& main) {
  const auto add = [=](Value value) {
    Tally& tally = self->state.tally;
    tally.add(churn(value, scenario.steps));
    if (tally.received == scenario.senders * scenario.count) self->send(main, tally);
  };
  return {add, [](Mark) { return Credit::value; },
          [=](const std::string& large) {
            if (self->state.first_large.empty()) {
              self->state.tally.address = reinterpret_cast<std::uintptr_t>(large.data());
              self->state.first_large = self->current_mailbox_element()->copy_content_to_message();
            }
            add(read_front(large));
          }};
}

inline void run_stream(caf::scoped_actor& main, const Scenario& scenario) {
  std::vector<caf::actor> receivers(scenario.agents), senders(scenario.senders);
  for (caf::actor& each : receivers) each = main->spawn(receiver, scenario, caf::actor{main});
  for (caf::actor& each : senders) each = main->spawn<Sender>(scenario, receivers);
  Report report;
  for (const caf::actor& sender : senders) main->send(sender, Go::value);
  collect(main, report, scenario.agents);
  report.print();
}

}  // namespace bench
