// Typed config.
#pragma once

#include <plugbay/fields.hpp>
#include <plugbay/plugin.hpp>

#include <string>
#include <string_view>

namespace plugbay {

// As an agent's public member named `config`, it is filled before on_init, and its schema lets the
// host check the manifest.
template <class Settings>
struct Config : Settings {
  static std::string schema() { return to_text(Fields<Settings>().schema()); }
  void load(std::string_view json) {
    static_cast<Settings&>(*this) = Fields<Settings>().read(parse_json(json));
  }
};

}  // namespace plugbay
