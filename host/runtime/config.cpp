#include "runtime/config.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernel/reporter.hpp"
#include "manifest/to_json.hpp"
#include "text/json_syntax.hpp"
#include "text/text.hpp"

namespace plugbay::runtime {
namespace {

using schema::Facets;

bool marks_secret(const JsonObject* facet) {
  return std::ranges::any_of(std::array{"writeOnly", "secret"}, [facet](const char* keyword) {
    const Json* mark = facet->if_contains(keyword);
    return mark != nullptr && *mark == true;
  });
}

// Replaces each secret value by the mask, and adds those that the schema marks to `secrets`.
void mask(Json& value, const schema::Schema& schema, const Facets& facets, bool is_marked,
          std::vector<std::string>& secrets) {
  is_marked = is_marked || std::ranges::any_of(facets, marks_secret);
  if (JsonObject* object = value.if_object()) {
    for (auto& member : *object) {
      mask(member.value(), schema, schema.member_facets(facets, member.key()), is_marked, secrets);
    }
  } else if (JsonArray* array = value.if_array()) {
    for (Json& item : *array) mask(item, schema, schema.item_facets(facets), is_marked, secrets);
  } else if (!value.is_null()) {
    const std::string shown = value.is_string() ? std::string(value.get_string()) : to_text(value);
    if (is_marked) secrets.push_back(shown);
    const auto is_in_value = [&shown](const std::string& secret) {
      return !secret.empty() && shown.find(secret) != std::string::npos;
    };
    if (std::ranges::any_of(secrets, is_in_value)) value = kernel::secret_mask;
  }
}

}  // namespace

Config resolve_config(const manifest::AgentEntry& agent, const schema::Schema& schema,
                      manifest::Problems& problems) {
  const std::string owner = "config of " + text::quoted(agent.name.text);
  manifest::JsonText given;
  given.text = agent.config;
  if (agent.yaml_config) given = manifest::to_json(*agent.yaml_config, schema, problems);
  if (!given.complete) return {};
  if (!text::trimmed(given.text).starts_with('{') || !text::json_syntax_error(given.text).empty()) {
    problems.add(agent.config_where, owner + " is not a JSON object");
    return {};
  }
  Json value = parse_json(given.text);
  for (const schema::Violation& violation : schema.check(value)) {
    const manifest::Position where =
        agent.yaml_config
            ? manifest::position_at(*agent.yaml_config, violation.path, agent.config_where)
            : agent.config_where;
    problems.add(where, owner + ": " + violation.text("it"));
  }
  Config config{std::move(given.text), {}, std::move(given.from_environment)};
  mask(value, schema, schema.facets(schema.root()), false, config.secrets);
  config.masked = to_text(value);
  return config;
}

}  // namespace plugbay::runtime
