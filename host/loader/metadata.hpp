// What a plugin's descriptor says about it. docs/abi.md lists the keys.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "loader/description.hpp"
#include "schema/schema.hpp"

namespace plugbay::loader {

struct Tool {
  std::string name;
  schema::Schema arguments;
  bool needs_approval = false;
};

struct Metadata {
  // Throws an Error that completes "FILE ...", if it cannot be used.
  explicit Metadata(const Description& description);

  JsonObject json;  // as declared, with each tool's name and every capability filled in
  std::string role;
  bool has_effects = false;
  bool repeatable = false;
  bool needs_approval = false;
  bool is_single = false;
  bool declares_tools = false;
  bool is_metered = false;
  bool has_independent_tasks = false;
  std::size_t max_concurrent_tasks = 0;  // if it says
  std::vector<std::string> protocols;
  std::vector<std::string> needs;  // protocols, of the agents that it uses
  std::vector<std::string> tags;
  std::optional<std::vector<std::string>> input_ports;
  std::optional<std::vector<std::string>> output_ports;
  std::vector<Tool> tools;
  schema::Schema config;
};

}  // namespace plugbay::loader
