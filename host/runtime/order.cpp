#include "runtime/order.hpp"

#include <algorithm>
#include <numeric>

namespace plugbay::runtime {
namespace {

struct Walk {
  std::vector<std::size_t> finished;
  std::vector<std::size_t> circle;
};

// Depth first, with a stack of its own, since a chain can be as long as the manifest.
Walk walk(const Edges& edges, const std::vector<std::size_t>& roots) {
  enum class Mark : char { unseen, on_path, done };
  std::vector<Mark> marks(edges.size(), Mark::unseen);
  std::vector<std::size_t> next_edge(edges.size());
  std::vector<std::size_t> path;
  Walk result;
  const auto reach = [&](std::size_t node) {
    if (marks[node] == Mark::unseen) {
      marks[node] = Mark::on_path;
      path.push_back(node);
    } else if (marks[node] == Mark::on_path && result.circle.empty()) {
      result.circle.assign(std::ranges::find(path, node), path.end());
      result.circle.push_back(node);
    }
  };
  for (const std::size_t root : roots) {
    for (reach(root); !path.empty();) {
      const std::size_t node = path.back();
      if (next_edge[node] < edges[node].size()) {
        reach(edges[node][next_edge[node]++]);
      } else {
        marks[node] = Mark::done;
        result.finished.push_back(node);
        path.pop_back();
      }
    }
  }
  return result;
}

}  // namespace

std::vector<std::size_t> downstream_first(const Edges& edges,
                                          const std::vector<std::size_t>& preferred) {
  return walk(edges, preferred).finished;
}

std::vector<std::size_t> find_circle(const Edges& edges) {
  std::vector<std::size_t> all(edges.size());
  std::iota(all.begin(), all.end(), 0);
  return walk(edges, all).circle;
}

}  // namespace plugbay::runtime
