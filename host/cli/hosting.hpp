// What `run`, `dev` and `mcp` share: a runtime with its control channel and signals.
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
  std::string log_format = "text";
  std::string added_service;  // a plugin to run beside those of the manifest

  void declare(Syntax& syntax);
  // `run` takes the runtime from its start to its stop.
  Exit host(Target target, const std::function<Outcome(Runtime&)>& run) const;
};

}  // namespace plugbay::cli
