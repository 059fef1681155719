#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace plugbay::platform {

// Standard input, with a read that another thread can end.
class StandardInput {
 public:
  StandardInput();

  // Returns what has arrived, waiting for at least one byte; 0 at the end, or once cancelled.
  std::size_t read(std::span<char> buffer);
  void cancel();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace plugbay::platform
