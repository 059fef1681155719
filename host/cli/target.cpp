#include <set>

#include "cli/command.hpp"
#include "control/client.hpp"
#include "manifest/manifest.hpp"
#include "text/text.hpp"

namespace plugbay::cli {

namespace fs = std::filesystem;

fs::path Target::state_dir() const {
  if (!state_dir_option.empty()) return state_dir_option;
  if (node.find_first_of("/\\") != std::string::npos)
    throw UsageError("--node: there is no node " + text::quoted(node));
  fs::path own = manifest::default_state_dir(manifest, node);
  if (!node.empty() || !takes_any_node || control::host_is_running(own)) return own;
  std::set<fs::path> nodes;
  std::error_code none;
  for (const fs::directory_entry& entry : fs::directory_iterator(own.parent_path(), none)) {
    if (entry.path().filename().string().starts_with(own.filename().string() + '@'))
      nodes.insert(entry.path());
  }
  const auto running = std::ranges::find_if(nodes, control::host_is_running);
  return running != nodes.end() ? *running : own;
}

}  // namespace plugbay::cli
