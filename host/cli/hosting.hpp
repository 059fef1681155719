// What `run` and `dev` share: a runtime with its control channel and signals.
#pragma once

#include <functional>

#include "cli/command.hpp"
#include "runtime/runtime.hpp"

namespace plugbay::cli {

struct Hosting {
  Duration drain = default_drain;
  std::size_t threads = 0;
  bool verbose = false;
  bool fresh = false;
  bool is_new_job = false;

  void declare(Syntax& syntax);
  // `run` takes the runtime from its start to its stop.
  Exit host(const Target& target, const std::function<Outcome(Runtime&)>& run) const;
};

}  // namespace plugbay::cli
