// The library that makes an interpreter's process a child of the host.
#include <plugbay/loader.h>

#include "isolation/child.hpp"
#include "kernel/scheduler.hpp"
#include "loader/script.hpp"

// A child has no lanes, so a wait holds nobody up.
plugbay::kernel::Scheduler::Waiting::Waiting() = default;
plugbay::kernel::Scheduler::Waiting::~Waiting() {}

void plugbay_serve(const plugbay_loader* loader, std::int32_t count, char** words) {
  plugbay::isolation::run_child(
      {words, static_cast<std::size_t>(count)},
      [loader](const auto& code) { return plugbay::loader::open_script(code, *loader); });
}
