// The commands' definitions as plain data, and what is made from them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace plugbay::cli {

// An option or an argument.
struct Parameter {
  std::vector<std::string> names;  // none for an argument
  std::string placeholder;         // none for a flag
  std::vector<std::string> choices;
  std::string help;
  bool is_required = false;
  bool is_list = false;
};

struct Usage {
  std::string name;
  std::string summary;
  std::vector<Parameter> arguments;
  std::vector<Parameter> options;
  std::vector<std::string> examples;
};

struct Reference {
  std::string version;
  Usage program;
  std::vector<Usage> commands;
};

constexpr std::string_view man_page_argument = "--man-page";
std::string man_page(const Reference& reference);

// For the scripts in packaging/completions. `typed` is the words after the program's name, up to
// the one being completed. The first line says "files", "folders" or "words"; each further one is a
// word, with a tab and its description if it has one.
constexpr std::string_view complete_argument = "--complete";
std::string completions(const Reference& reference, const std::vector<std::string>& typed);

}  // namespace plugbay::cli
