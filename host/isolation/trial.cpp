#include "isolation/trial.hpp"

#include <fmt/format.h>

#include <plugbay/detail/output.hpp>

#include "isolation/idle_host.hpp"

namespace plugbay::isolation {

kernel::Result try_out(const plugbay_plugin& proxy, const kernel::Spec& spec,
                       const std::optional<kernel::SavedState>& state, Refusal of_state) {
  plugbay_setup setup{};
  setup.size = sizeof setup;
  setup.generation = state ? 1 : 0;
  setup.host = &idle_host();
  setup.plugin = &proxy;
  setup.name = to_abi(spec.name);
  setup.config = to_abi(spec.config);
  detail::TextOutput reason;
  void* instance = nullptr;
  std::string_view call = "load or init";
  plugbay_status status = proxy.init(&setup, &instance, &reason);
  if (status == PLUGBAY_OK) {
    call = "restore";
    if (state && proxy.restore != nullptr)
      status = proxy.restore(instance, state->version, to_abi(state->bytes), &reason);
    proxy.destroy(instance);
  }
  if (status != PLUGBAY_CRASHED && status != PLUGBAY_KILLED) {
    if (status == PLUGBAY_OK || call != "restore" || of_state == Refusal::is_harmless) return {};
    return {Status::bad_plugin,
            fmt::format("\"{}\" refused the saved state, in a trial: {}", spec.name, reason.text)};
  }
  return {Status::crashed,
          fmt::format("\"{}\" crashed in {}, in a trial: {}", spec.name, call, reason.text)};
}

}  // namespace plugbay::isolation
