#include "runtime/formats.hpp"

#include <plugbay/lookup.hpp>

#include "text/units.hpp"

namespace plugbay::runtime {

namespace {

// Or they would start wherever the host was started.
void add_default_paths(const JsonObject& schema, JsonObject& config) {
  const Json* const properties = schema.if_contains("properties");
  if (properties == nullptr) return;
  for (const auto& property : properties->get_object()) {
    const std::string_view usual = text_at(property.value(), "default");
    if (text_at(property.value(), "format") == "plugbay-path" && !usual.empty())
      config.emplace(property.key(), usual);
  }
}

}  // namespace

Formats::Formats(Json& config, const schema::Schema& schema, std::filesystem::path folder)
    : schema_(schema), folder_(std::move(folder)) {
  read(config, schema.facets(schema.root()));
}

void Formats::read(Json& value, const schema::Facets& facets) {
  const auto descend = [this](std::string step, Json& part, const schema::Facets& its_facets) {
    path_.push_back(std::move(step));
    read(part, its_facets);
    path_.pop_back();
  };
  if (JsonObject* object = value.if_object()) {
    for (const JsonObject* facet : facets) add_default_paths(*facet, *object);
    for (auto& member : *object)
      descend(member.key(), member.value(), schema_.member_facets(facets, member.key()));
  } else if (JsonArray* array = value.if_array()) {
    const schema::Facets of_items = schema_.item_facets(facets);
    for (std::size_t i = 0; i < array->size(); ++i)
      descend(std::to_string(i), (*array)[i], of_items);
  }
  for (const JsonObject* facet : facets) {
    const Json* format = facet->if_contains("format");
    if (value.is_string() && format != nullptr) read_text(value, text_of(*format));
  }
}

void Formats::read_text(Json& value, std::string_view format) {
  const std::string typed(value.get_string());
  try {
    if (format == "plugbay-address") addresses.push_back({path_, typed});
    if (format == "plugbay-duration") value = text::parse_duration(typed).count();
    if (format == "plugbay-size") value = text::parse_size(typed);
    if (format == "plugbay-path" && typed.empty()) throw Error(Status::invalid, "it is empty");
    if (format == "plugbay-path")
      value = (std::filesystem::current_path() / folder_ / typed).lexically_normal().string();
  } catch (const Error& error) {
    problems.push_back({path_, error.what()});
  }
  has_changed = has_changed || !value.is_string() || value.get_string() != typed;
}

}  // namespace plugbay::runtime
