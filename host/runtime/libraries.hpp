// Finds and opens the libraries that a manifest needs.
#pragma once

#include <functional>
#include <set>

#include "manifest/manifest.hpp"
#include "runtime/plugin.hpp"

namespace plugbay::runtime {

class Resolver {
 public:
  // A library that is in `libraries` already is used as it is; the others are added.
  Resolver(Libraries& libraries, Loading loading, Plugin::Look look)
      : libraries_(libraries), loading_(std::move(loading)), look_(look) {}

  // Sets each agent's library, or reports why there is none.
  void resolve(manifest::Manifest& manifest, manifest::Problems& problems);
  void resolve(manifest::AgentEntry& agent, const manifest::Manifest& manifest);

  // Whether autoload first tries a new library's init in a child process.
  bool tries_out = true;

  // With autoload, replaces the agents that it added before by one for each library that no other
  // uses. `lingering` are taken to be there still. One that cannot run goes to `skip`.
  void autoload(manifest::Manifest& manifest, const std::set<std::filesystem::path>& lingering,
                const std::function<void(const std::string& why)>& skip);

 private:
  void take_capabilities(manifest::AgentEntry& stand_in, const manifest::Manifest& manifest);
  const PluginPtr& open(const std::filesystem::path& key, const std::filesystem::path& shown,
                        bool isolated);

  Libraries& libraries_;
  Loading loading_;
  Plugin::Look look_;
  std::map<std::string, std::filesystem::path> found_;
};

// The libraries in a manifest's plugin folders, by the paths that Libraries knows them under.
std::set<std::filesystem::path> libraries_in_folders(const manifest::Manifest& manifest);

}  // namespace plugbay::runtime
