// The numbers that describe a run. scenario.py says what each one means.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace bench {

struct Scenario {
  std::uint64_t threads = 0, count = 0, agents = 0, senders = 0, topics = 0;
  std::uint64_t window = 0, steps = 0, bytes = 0, rate = 0;

  template <class Visit>
  static void each_field(Visit visit) {
    visit("threads", &Scenario::threads);
    visit("count", &Scenario::count);
    visit("agents", &Scenario::agents);
    visit("senders", &Scenario::senders);
    visit("topics", &Scenario::topics);
    visit("window", &Scenario::window);
    visit("steps", &Scenario::steps);
    visit("bytes", &Scenario::bytes);
    visit("rate", &Scenario::rate);
  }

  bool is_large() const { return bytes > sizeof(std::uint64_t); }
};

// Reads `PROGRAM SHAPE NAME=NUMBER...`.
inline std::pair<std::string, Scenario> read_arguments(int argc, char** argv) {
  if (argc < 2) throw std::invalid_argument("expected SHAPE NAME=NUMBER...");
  Scenario scenario;
  for (int index = 2; index < argc; ++index) {
    const std::string argument = argv[index];
    const std::size_t equals = argument.find('=');
    Scenario::each_field([&](const char* name, auto field) {
      if (argument.substr(0, equals) == name)
        scenario.*field = std::stoull(argument.substr(equals + 1));
    });
  }
  return {argv[1], scenario};
}

}  // namespace bench
