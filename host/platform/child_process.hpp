#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "platform/descriptor.hpp"

namespace plugbay::platform {

struct Ending {
  int code = 0;
  int signal = 0;  // if one ended it; on Windows, the code tells of a fault

  bool succeeded() const { return code == 0 && signal == 0; }
  // By a signal that a program does not cause itself, such as SIGKILL.
  bool came_from_outside() const;
  // "was ended by SIGSEGV (Segmentation fault)", or "exited with code 3".
  std::string text() const;
};

// A process in a group of its own, with no standard input. Destroying this kills the whole group.
class ChildProcess {
 public:
  struct Options {
    std::vector<const Descriptor*> inherited = {};  // which it finds with inherited_descriptor()
    bool output_to_errors = false;
    std::filesystem::path folder = {};  // to run in, if not this process's
  };

  // The program is sought on the PATH. Throws if it cannot be started.
  ChildProcess(const std::vector<std::string>& command, const Options& options);
  ~ChildProcess() { kill(); }
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  int id() const { return id_; }
  bool has_ended() const;
  // Ends what is left of it and of all that it started, and says how it ended itself.
  Ending kill();

 private:
  struct State;  // for a system on which the id is not enough

  std::shared_ptr<State> state_;
  int id_ = 0;
  std::optional<Ending> ending_;
};

// In a child process.
Descriptor inherited_descriptor(int index);
[[noreturn]] void kill_own_group();

}  // namespace plugbay::platform
