// Who an agent is, and whom it uses.
#pragma once

#include <plugbay/context.hpp>
#include <plugbay/lookup.hpp>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace plugbay {

struct Profile {
  Profile(const Handle& host, std::string_view reached_at)
      : address(reached_at),
        facts(parse_json(host.describe(reached_at.substr(0, reached_at.find('/'))))) {}

  // A role of the protocol's name will do: "model" for "model/1".
  bool speaks(std::string_view protocol) const {
    return has(items_at(facts, "protocols"), protocol) ||
           text_at(facts, "role") == protocol.substr(0, protocol.find('/'));
  }
  // By a tag, its role, or a capability that is a flag, such as "tool_calling".
  bool can(std::string_view capability) const {
    return has(items_at(capabilities(), "tags"), capability) ||
           text_at(facts, "role") == capability || flag_at(capabilities(), capability);
  }
  std::string_view description() const { return text_at(facts, "description"); }
  std::vector<std::string> tags() const { return texts_at(capabilities(), "tags"); }

  std::string address;
  Json facts;

 private:
  const Json& capabilities() const { return json_at(facts, "capabilities"); }
  static bool has(std::span<const Json> texts, std::string_view wanted) {
    return std::ranges::find(texts, wanted, text_of) != texts.end();
  }
};

// Those under its `uses`, in order. Ask in each task, so that a reload of theirs is seen.
inline std::vector<Profile> used_by(const Context& ctx) {
  std::vector<Profile> used;
  for (const std::string& name : texts_at(Profile(ctx, ctx.name()).facts, "uses"))
    used.emplace_back(ctx, name);
  return used;
}

}  // namespace plugbay
