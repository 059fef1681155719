#include "kernel/describe.hpp"

#include <plugbay/json.hpp>

#include "kernel/kernel.hpp"

namespace plugbay::kernel {

std::string describe(const Agent& agent) {
  const SpecPtr held = agent.spec();
  const Spec& spec = *held;
  JsonObject facts = std::move(parse_json(spec.offer).as_object());
  facts.insert({{"id", agent.id().text()},
                {"name", agent.name()},
                {"plugin", spec.build.plugin},
                {"version", spec.build.version},
                {"role", spec.role.empty() ? Json() : Json(spec.role)},
                {"uses", JsonArray(spec.uses.begin(), spec.uses.end())},
                {"data_folder", agent.kernel().data_folder}});
  return to_text(facts);
}

}  // namespace plugbay::kernel
