// A YAML document with its aliases and merges resolved, and a position on everything.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/problems.hpp"

namespace plugbay::manifest {

struct Node;
using NodePtr = std::shared_ptr<const Node>;

struct Entry {
  std::string key;
  Position where;
  NodePtr value;
};

struct Node {
  enum class Kind { null, scalar, list, map };

  Kind kind = Kind::null;
  Position where;
  std::string text;     // as typed, so "no" and "007" stay what they are; also for null and ~
  bool quoted = false;  // it is certainly text
  std::vector<NodePtr> items;
  std::vector<Entry> entries;
};

namespace limits {
constexpr std::size_t file_bytes = 16U << 20U;
constexpr std::size_t depth = 60;
// With aliases written out.
constexpr std::size_t nodes = 2'000'000;
constexpr std::size_t text_bytes = 64U << 20U;
}  // namespace limits

// Takes a file's bytes. Mistakes of syntax are thrown through `problems`.
NodePtr parse_yaml(std::string_view bytes, Problems& problems);

}  // namespace plugbay::manifest
