// The lifecycle of an instance, as one table.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace plugbay::kernel {

enum class State : std::uint8_t {
  uninitialized,
  initializing,
  ready,
  running,
  paused,
  error,
  shutdown
};
enum class Step { init, initialized, start, pause, resume, fail, stop };

struct Transition {
  State from;
  Step step;
  State to;
};

constexpr auto transitions = std::to_array<Transition>({
    {State::uninitialized, Step::init, State::initializing},
    {State::uninitialized, Step::stop, State::shutdown},
    {State::initializing, Step::initialized, State::ready},
    {State::initializing, Step::fail, State::error},
    {State::ready, Step::start, State::running},
    {State::ready, Step::fail, State::error},
    {State::ready, Step::stop, State::shutdown},
    {State::running, Step::pause, State::paused},
    {State::running, Step::fail, State::error},
    {State::running, Step::stop, State::shutdown},
    {State::paused, Step::resume, State::running},
    {State::paused, Step::fail, State::error},
    {State::paused, Step::stop, State::shutdown},
    {State::error, Step::init, State::initializing},
    {State::error, Step::stop, State::shutdown},
});

constexpr std::optional<State> next_state(State from, Step step) {
  for (const Transition& transition : transitions) {
    if (transition.from == from && transition.step == step) return transition.to;
  }
  return std::nullopt;
}

constexpr std::string_view name_of(State state) {
  constexpr std::array names{"uninitialized", "initializing", "ready",   "running",
                             "paused",        "error",        "shutdown"};
  return names.at(static_cast<std::size_t>(state));
}

constexpr std::string_view name_of(Step step) {
  constexpr std::array names{"init", "finish init", "start", "pause", "resume", "fail", "stop"};
  return names.at(static_cast<std::size_t>(step));
}

}  // namespace plugbay::kernel
