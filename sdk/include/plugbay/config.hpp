// Typed config.
#pragma once

#include <plugbay/fields.hpp>
#include <plugbay/plugin.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace plugbay {

// What a `void check(plugbay::Mistakes&) const` of the settings finds beyond their schema.
struct Mistakes {
  // The path lists the keys and indexes down to the place.
  void add(const std::vector<std::string>& path, std::string_view problem) {
    found.emplace_back(
        JsonObject{{"path", JsonArray(path.begin(), path.end())}, {"problem", problem}});
  }

  JsonArray found;
};

// As an agent's public member named `config`, it is filled before on_init, and its schema lets the
// host check the manifest.
template <class Settings>
struct Config : Settings {
  static constexpr bool is_checked = requires(Settings all, Mistakes& into) { all.check(into); };

  static std::string schema() { return to_text(Fields<Settings>().schema()); }

  static std::string mistakes_in(std::string_view json) {
    return to_text(mistakes_of(Fields<Settings>().read(parse_json(json))));
  }

  void load(std::string_view json) {
    static_cast<Settings&>(*this) = Fields<Settings>().read(parse_json(json));
    const JsonArray mistakes = mistakes_of(*this);
    if (mistakes.empty()) return;
    std::string place = "config";
    for (const Json& step : mistakes[0].at("path").as_array())
      place.append(".") += step.as_string();
    throw Error(Status::bad_config, place.append(": ") += mistakes[0].at("problem").as_string());
  }

 private:
  static JsonArray mistakes_of(const Settings& settings) {
    Mistakes mistakes;
    if constexpr (is_checked) settings.check(mistakes);
    return std::move(mistakes.found);
  }
};

}  // namespace plugbay
