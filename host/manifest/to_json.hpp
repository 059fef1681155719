// YAML to JSON, for config and structured payloads.
#pragma once

#include <string>
#include <vector>

#include "manifest/node.hpp"
#include "schema/schema.hpp"

namespace plugbay::manifest {

struct JsonText {
  std::string text;
  bool complete = true;  // false if a problem was reported
  std::vector<std::string> from_environment;
};

// The schema decides what an unquoted scalar is: 007 stays text where a string is wanted. With no
// say from it, only JSON's own numbers, true, false and null are not text.
JsonText to_json(const Node& node, const schema::Schema& schema, Problems& problems);

// The place of the deepest part of `path` that was written.
Position position_at(const Node& root, const std::vector<std::string>& path, Position fallback);

}  // namespace plugbay::manifest
