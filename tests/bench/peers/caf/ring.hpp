// A token goes round a ring of actors.
#pragma once

#include "mail.hpp"
#include "native/scenario.hpp"
#include "native/work.hpp"

namespace bench {

inline caf::behavior relay(caf::event_based_actor* self, const caf::actor& next) {
  return {[=](Value token) { self->send(next, token + 1); }};
}

struct Head {
  caf::actor next;
  Tally laps;
};

inline caf::behavior head(caf::stateful_actor<Head>* self, std::uint64_t count,
                          const caf::actor& main) {
  return {[=](Value token) {
            self->state.laps.add(token);
            if (self->state.laps.received < count) {
              self->send(self->state.next, token + 1);
            } else {
              self->send(main, self->state.laps);
            }
          },
          [=](Go, const caf::actor& next) {
            self->state.next = next;
            self->send(next, Value{1});
          }};
}

inline void run_ring(caf::scoped_actor& main, const Scenario& scenario) {
  const caf::actor first = main->spawn(head, scenario.count, caf::actor{main});
  caf::actor next = first;
  for (std::uint64_t member = 1; member < scenario.agents; ++member)
    next = main->spawn(relay, next);
  Report report;
  main->send(first, Go::value, next);
  collect(main, report, 1);
  report.print();
}

}  // namespace bench
