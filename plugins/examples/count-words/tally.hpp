// Word counts in bounded memory, however many different words there are.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

// Counts in the order of their words, in a temporary file.
class Run {
 public:
  Run();

  void write(std::string_view text, std::uint64_t times);
  void rewind();
  // Reads the next entry into the members below. False at the end.
  bool read();

  std::string word;
  std::uint64_t count = 0;

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

// Merges runs into one total for each word, in the order of the words.
class Totals {
 public:
  explicit Totals(std::vector<Run>& runs);

  bool next();

  std::string word;
  std::uint64_t count = 0;

 private:
  std::vector<Run*> heap_;
};

class Tally {
 public:
  void add(std::string_view word, std::uint64_t times = 1);
  // Lines of COUNT WORD. Nothing once they have outgrown memory.
  std::optional<std::string> saved() const;
  void restore(std::string_view lines);
  // Valid until the next call of `add` or `totals`.
  Totals totals();

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  void spill();

  std::unordered_map<std::string, std::uint64_t, Hash, std::equal_to<>> recent_;
  std::size_t recent_bytes_ = 0;
  std::vector<Run> runs_;
};
