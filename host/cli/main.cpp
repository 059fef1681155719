#include "cli/command.hpp"

int main(int argc, char** argv) {
  return plugbay::cli::run_program(argc, argv);
}
