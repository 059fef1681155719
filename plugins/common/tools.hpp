// For a plugin whose tools share a config, which PLUGBAY_TOOL has no place for.
#pragma once

#include <plugbay/config.hpp>

namespace common {

template <class Arguments>
plugbay::JsonObject tool_entry() {
  plugbay::JsonObject entry{{"name", Arguments::name},
                            {"description", Arguments::description},
                            {"schema", plugbay::Fields<Arguments>().schema()}};
  if constexpr (requires { Arguments::approval; }) entry["approval"] = Arguments::approval;
  if constexpr (requires { Arguments::read_only; })
    entry["metadata"].emplace_object()["read_only"] = Arguments::read_only;
  return entry;
}

template <class... Arguments>
std::string with_tools(std::string_view metadata) {
  plugbay::Json all = plugbay::parse_json(metadata);
  plugbay::JsonArray& tools = all.as_object()["tools"].emplace_array();
  (tools.emplace_back(tool_entry<Arguments>()), ...);
  return plugbay::to_text(all);
}

template <class Arguments>
Arguments arguments_in(const plugbay::Message& call) {
  return plugbay::Fields<Arguments>().read(plugbay::parse_json(call.text()));
}

}  // namespace common
