// The values of `format` by which a config schema asks the host to read a text for it.
#pragma once

#include <filesystem>

#include "schema/schema.hpp"

namespace plugbay::runtime {

struct Formats {
  struct Place {
    std::vector<std::string> path;
    std::string text;
  };

  // Turns durations and sizes into numbers, and paths into absolute ones.
  Formats(Json& config, const schema::Schema& schema, std::filesystem::path folder);

  bool has_changed = false;
  std::vector<Place> addresses;
  std::vector<Place> problems;

 private:
  void read(Json& value, const schema::Facets& facets);
  void read_text(Json& value, std::string_view format);

  const schema::Schema& schema_;
  std::filesystem::path folder_;
  std::vector<std::string> path_;
};

}  // namespace plugbay::runtime
