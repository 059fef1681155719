// A scenario as the config of a plugin.
#pragma once

#include <plugbay/config.hpp>

#include "native/scenario.hpp"

namespace bench {

struct Settings : Scenario {
  static void describe(plugbay::Fields<Settings>& fields) {
    each_field(
        [&](const char* name, std::uint64_t Settings::* field) { fields.optional(name, field); });
  }
};

using ScenarioConfig = plugbay::Config<Settings>;

}  // namespace bench
