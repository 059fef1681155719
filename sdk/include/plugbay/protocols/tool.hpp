// The caller's side of the Tool protocol. <plugbay/tool.hpp> is the tool's. See docs/protocols.md.
#pragma once

#include <plugbay/protocols/directory.hpp>

namespace plugbay::tool {

struct Offer {
  std::string name;
  std::string description;
  Json schema;  // of its arguments
  bool is_read_only = false;
};

// Each is called at the owner's address, a slash and its name.
inline std::vector<Offer> offered_by(const Profile& owner) {
  std::vector<Offer> offers;
  for (const Json& each : items_at(owner.facts, "tools")) {
    offers.push_back({std::string(text_at(each, "name")), std::string(text_at(each, "description")),
                      json_at(each, "schema"), flag_at(json_at(each, "metadata"), "read_only")});
  }
  return offers;
}

inline Answer call(Context& ctx, std::string_view address, const Json& arguments) {
  return ctx.ask(address, json(arguments));
}

}  // namespace plugbay::tool
