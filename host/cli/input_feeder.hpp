#pragma once

#include <memory>
#include <string>
#include <thread>

#include "cli/input_lines.hpp"
#include "runtime/runtime.hpp"

namespace plugbay::cli {

// Sends each line of standard input to an address, on a thread of its own. The runtime is not idle
// until the input has ended.
class InputFeeder {
 public:
  InputFeeder(Runtime& runtime, std::string to);
  ~InputFeeder() { finish(); }

  // After the runtime has stopped. Says why, if part of the input was not accepted.
  std::string finish();

 private:
  void feed(Sender& sender);

  std::string to_;
  InputLines input_;
  std::string problem_;
  std::thread thread_;
};

}  // namespace plugbay::cli
