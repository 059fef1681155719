#include "runtime/config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <plugbay/lookup.hpp>

#include "kernel/reporter.hpp"
#include "manifest/to_json.hpp"
#include "runtime/formats.hpp"
#include "text/json_syntax.hpp"
#include "text/text.hpp"

namespace plugbay::runtime {
namespace {

using schema::Facets;

constexpr std::size_t shortest_masked = 4;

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

Config resolve_config(const manifest::AgentEntry& agent, Plugin& plugin,
                      const std::filesystem::path& folder, manifest::Problems& problems) {
  const schema::Schema& schema = plugin.metadata().config;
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
  const auto place_of = [&agent](const std::vector<std::string>& path) {
    return agent.yaml_config ? manifest::position_at(*agent.yaml_config, path, agent.config_where)
                             : agent.config_where;
  };
  const std::vector<schema::Violation> violations = schema.check(value);
  for (const schema::Violation& violation : violations)
    problems.add(place_of(violation.path), owner + ": " + violation.text("it"));

  Json masked = value;
  Config config{std::move(given.text), {}, std::move(given.from_environment)};
  mask(masked, schema, schema.facets(schema.root()), false, config.secrets);
  config.masked = to_text(masked);

  Formats formats(value, schema, folder);
  if (formats.has_changed) config.json = to_text(value);
  for (const Formats::Place& address : formats.addresses)
    config.addresses.emplace_back(address.text, place_of(address.path));
  if (violations.empty() && formats.problems.empty()) {
    const Json mistakes = plugin.mistakes_in(config.json);
    for (const Json& mistake : items_of(mistakes))
      formats.problems.push_back(
          {texts_at(mistake, "path"), std::string(text_at(mistake, "problem"))});
  }
  for (Formats::Place& problem : formats.problems) {
    for (const std::string& secret : config.secrets) {
      if (secret.size() >= shortest_masked)
        boost::replace_all(problem.text, secret, kernel::secret_mask);
    }
    problems.add(place_of(problem.path),
                 text::printable(fmt::format("{}: {}{}{}", owner, fmt::join(problem.path, "."),
                                             problem.path.empty() ? "" : ": ", problem.text)));
  }
  return config;
}

}  // namespace plugbay::runtime
