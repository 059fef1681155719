#include "kernel/describe.hpp"

#include <plugbay/json.hpp>

#include "kernel/kernel.hpp"

namespace plugbay::kernel {

std::string describe(const Agent& agent) {
  const SpecPtr held = agent.spec();
  const Spec& spec = *held;
  std::string facts = to_text(JsonObject{{"id", agent.id().text()},
                                         {"name", agent.name()},
                                         {"plugin", spec.build.plugin},
                                         {"version", spec.build.version},
                                         {"role", spec.role.empty() ? Json() : Json(spec.role)},
                                         {"uses", JsonArray(spec.uses.begin(), spec.uses.end())},
                                         {"data_folder", agent.kernel().data_folder}});
  facts.back() = ',';
  if (spec.build.declares_tools) {
    const auto declared = agent.kernel().declared_tools.of(agent);
    facts.append(R"("tools":)").append(declared ? to_text(declared->tools) : "[]") += ',';
  }
  return facts.append(spec.offer, 1);
}

}  // namespace plugbay::kernel
