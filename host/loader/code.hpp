#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace plugbay::loader {

// All that a process needs to open one build of a plugin.
struct Code {
  std::filesystem::path copy;
  std::filesystem::path file;    // the original, as the user knows it
  std::filesystem::path folder;  // the original's, as an absolute path
  std::filesystem::path loader;  // for a script, a copy of its loader

  // As a child process is given them.
  static constexpr std::size_t word_count = 4;
  static Code from_words(std::span<char*> words) {
    return {words[0], words[1], words[2], words[3]};
  }
  std::vector<std::string> words() const {
    return {copy.string(), file.string(), folder.string(), loader.string()};
  }
};

// Of a library: the one that it must export, and the one by which it asks for a child process.
constexpr const char* entry_symbol = "plugbay_entry";
constexpr const char* process_symbol = "plugbay_wants_process";

}  // namespace plugbay::loader
