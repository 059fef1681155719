// The scenarios in the C++ Actor Framework, with event-based actors and its default scheduler.
#include <cstdlib>
#include <map>

#include "idle.hpp"
#include "latency.hpp"
#include "ring.hpp"
#include "stream.hpp"

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(caf::scoped_actor&, const bench::Scenario&)> shapes = {
      {"ring", bench::run_ring},
      {"stream", bench::run_stream},
      {"latency", bench::run_latency},
      {"idle", bench::run_idle}};
  const auto [shape, scenario] = bench::read_arguments(argc, argv);

  caf::actor_system_config config;
  config.set("scheduler.max-threads", scenario.threads);
  caf::actor_system system(config);
  caf::scoped_actor main(system);
  shapes.at(shape)(main, scenario);
  std::_Exit(0);  // the system would wait for actors that never quit
}
