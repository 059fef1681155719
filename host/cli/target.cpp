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
  if (!node.empty() || reach == Reach::no_node || control::host_is_running(own)) return own;
  std::set<fs::path> nodes;
  std::error_code none;
  for (const fs::directory_entry& entry : fs::directory_iterator(own.parent_path(), none)) {
    if (entry.path().filename().string().starts_with(own.filename().string() + '@'))
      nodes.insert(entry.path());
  }
  const bool any_runs = std::ranges::any_of(nodes, control::host_is_running);
  if (any_runs) std::erase_if(nodes, std::not_fn(control::host_is_running));
  if (nodes.empty() || (!any_runs && (reach == Reach::any_node || fs::exists(own)))) return own;
  if (nodes.size() == 1 || reach == Reach::any_node) return *nodes.begin();
  std::string names;
  for (const fs::path& folder : nodes)
    names += (names.empty() ? "" : ", ") +
             folder.filename().string().substr(own.filename().string().size() + 1);
  throw UsageError("this is for one node; give --node with one of " + names);
}

}  // namespace plugbay::cli
