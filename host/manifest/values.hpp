// Reads typed values from nodes. After reporting a problem, each gives nothing.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "manifest/node.hpp"

namespace plugbay::manifest {

// Text with the place it was written.
struct Word {
  std::string text;
  Position where = {};

  Word() = default;
  Word(std::string typed, Position at = {}) : text(std::move(typed)), where(at) {}
  Word(const char* typed) : text(typed) {}
};

// true, yes and on, or false, no and off, in any case.
std::optional<bool> as_flag(std::string_view text);

// The value of one key.
class Value {
 public:
  Value(const Entry& entry, Problems& problems) : entry_(entry), problems_(problems) {}

  const Node& node() const { return *entry_.value; }
  const NodePtr& shared_node() const { return entry_.value; }
  const std::string& key() const { return entry_.key; }
  Position where() const { return entry_.where; }
  void complain(const std::string& problem) const;

  std::optional<Word> word() const;
  // One word needs no list.
  std::vector<Word> words() const;
  std::optional<bool> flag() const;
  std::optional<std::size_t> count(std::size_t least, std::size_t most) const;
  std::optional<std::chrono::nanoseconds> duration() const;
  std::optional<std::uint64_t> size() const;
  // The index of the choice, in any letter case.
  std::optional<std::size_t> choice(const std::vector<std::string>& choices) const;

  // For a list, of which one item needs no brackets.
  void each_item(const std::function<void(const Value&)>& visit) const;
  // For a mapping whose keys are the user's.
  void each_entry(const std::function<void(const Value&)>& visit) const;

  struct Key {
    std::string name;
    std::function<void(const Value&)> read;
  };
  // For a mapping whose keys are ours, in any letter case. `owner` names it in errors.
  void read_keys(const std::string& owner, const std::vector<Key>& keys) const;

 private:
  template <class Parse>
  auto parsed(const Parse& parse) const -> std::optional<decltype(parse(""))>;

  const Entry& entry_;
  Problems& problems_;
};

}  // namespace plugbay::manifest
