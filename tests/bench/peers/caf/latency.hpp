// The main thread sends at a fixed rate: with high priority, if there is a flood to overtake.
#pragma once

#include <limits>
#include <vector>

#include "stream.hpp"

namespace bench {

struct Probe {
  Schedule schedule;
  Tally paced;
  std::vector<std::int64_t> latencies_ns;
  volatile Value churned = 0;  // so that the work on the flood is not optimised away
};

// The main thread reads the state only after the probe has sent its tally.
inline caf::behavior probe(caf::event_based_actor* self, Probe* state, const Scenario& scenario,
                           const caf::actor& main) {
  return {[=](Paced, Value value) {
            state->latencies_ns.push_back(now_ns() - state->schedule.due_ns(value));
            state->paced.add(value);
            if (state->paced.received < scenario.count) return;
            self->send(main, state->paced);
            self->quit();
          },
          [=](Value value) { state->churned = churn(value, scenario.steps); },
          [](Mark) { return Credit::value; }};
}

inline void run_latency(caf::scoped_actor& main, const Scenario& scenario) {
  Probe state;
  state.latencies_ns.reserve(scenario.count);
  const caf::actor target = main->spawn(probe, &state, scenario, caf::actor{main});
  const bool is_flooded = scenario.senders > 0;
  if (is_flooded) {
    Scenario endless = scenario;
    endless.count = std::numeric_limits<std::int64_t>::max();
    main->send(main->spawn<Sender>(endless, std::vector{target}), Go::value);
  }
  state.schedule = {now_ns(), scenario.rate};
  for (Value value = 1; value <= scenario.count; ++value) {
    state.schedule.wait_for(value);
    if (is_flooded) {
      main->send<caf::message_priority::high>(target, Paced::value, value);
    } else {
      main->send(target, Paced::value, value);
    }
  }
  Report report;
  collect(main, report, 1);
  report.print(state.latencies_ns);
}

}  // namespace bench
