#include "cli/command.hpp"
#include "platform/process.hpp"

int main(int argc, char** argv) {
  std::vector<std::string> words = plugbay::platform::begin_program(argc, argv);
  std::vector<char*> pointers;
  pointers.reserve(words.size());
  for (std::string& word : words) pointers.push_back(word.data());
  return plugbay::cli::run_program(static_cast<int>(pointers.size()), pointers.data());
}
