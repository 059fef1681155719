#include "gateways/common/catalog.hpp"

#include "common/agency/toolbox.hpp"

namespace gateway {
namespace {

JsonObject entry_for(const plugbay::tool::Offer& offer) {
  JsonObject schema = offer.schema.is_object() ? offer.schema.get_object() : JsonObject();
  schema["type"] = "object";
  JsonObject entry{{"name", offer.name}, {"description", offer.description}};
  entry["inputSchema"] = std::move(schema);
  if (offer.is_read_only) entry["annotations"].emplace_object()["readOnlyHint"] = true;
  return entry;
}

}  // namespace

Catalog::Catalog(const Door& door) {
  const Json exposed = door.exposed();
  builds = plugbay::to_text(exposed);
  agency::Toolbox toolbox;
  std::set<std::string_view> seen;
  for (const Json& each : plugbay::items_of(exposed)) {
    const std::string_view name = plugbay::text_at(each, "name");
    if (!seen.insert(name).second) continue;
    plugbay::Profile profile(door.host, name);
    toolbox.add(profile);
    if (plugbay::json_at(profile.facts, "tools").is_null()) agents.push_back(std::move(profile));
  }
  JsonArray entries;
  for (const plugbay::tool::Offer& offer : toolbox.offers()) {
    const agency::Toolbox::Entry& entry = toolbox.find(offer.name);
    try {
      tools[offer.name] = {entry.address, entry.kind == agency::Toolbox::Kind::agent,
                           mcp::mirrors_in(offer.schema)};
      entries.emplace_back(entry_for(offer));
    } catch (const Error& error) {
      door.host.warn(entry.address + " is not offered by MCP: " + error.what());
    }
  }
  listing = plugbay::to_text(std::move(entries));
}

}  // namespace gateway
