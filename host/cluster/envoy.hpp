#pragma once

#include "runtime/plugin.hpp"

namespace plugbay::cluster {

// It does nothing: an envoy's mail is shipped, not delivered.
const runtime::PluginPtr& envoy_plugin();
// With the addresses and the offer of the agent that it stands for.
kernel::SpecPtr envoy_for(kernel::Spec spec);
kernel::SpecPtr courier_for(std::string_view node);
std::string courier_name(std::string_view node);

}  // namespace plugbay::cluster
