#include "kernel/describe.hpp"

#include <plugbay/json.hpp>

#include "kernel/agent.hpp"

namespace plugbay::kernel {

std::string describe(const Agent& agent) {
  const Spec& spec = agent.spec();
  return to_text(JsonObject{{"id", agent.id().text()},
                            {"name", agent.name()},
                            {"plugin", view(spec.plugin->name)},
                            {"version", view(spec.plugin->version)},
                            {"role", spec.role.empty() ? Json() : Json(spec.role)},
                            {"capabilities", parse_json(spec.capabilities)}});
}

}  // namespace plugbay::kernel
