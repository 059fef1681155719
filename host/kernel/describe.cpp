#include "kernel/describe.hpp"

#include <plugbay/json.hpp>

#include "kernel/agent.hpp"

namespace plugbay::kernel {

std::string describe(const Agent& agent) {
  const SpecPtr held = agent.spec();
  const Spec& spec = *held;
  return to_text(JsonObject{{"id", agent.id().text()},
                            {"name", agent.name()},
                            {"plugin", spec.build.plugin},
                            {"version", spec.build.version},
                            {"role", spec.role.empty() ? Json() : Json(spec.role)},
                            {"capabilities", parse_json(spec.capabilities)}});
}

}  // namespace plugbay::kernel
