// A manifest, checked against its plugins and ready to run.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "loader/plugin.hpp"
#include "manifest/manifest.hpp"

namespace plugbay::runtime {

struct PlannedAgent {
  std::shared_ptr<const kernel::Spec> spec;
  std::shared_ptr<loader::Plugin> plugin;
  std::size_t replicas = 1;
  std::vector<std::string> uses;
  std::string masked_config;
};

struct Plan {
  std::vector<PlannedAgent> agents;
  std::vector<manifest::Send> sends;
  std::vector<std::string> secrets;
};

// Opens each plugin, from a copy in `copies`, but calls none. Throws every problem at once.
Plan make_plan(manifest::Manifest manifest, const std::filesystem::path& copies,
               manifest::Problems& problems);

}  // namespace plugbay::runtime
