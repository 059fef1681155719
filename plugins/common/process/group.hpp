// Starting other programs.
#pragma once

#include <sys/types.h>

#include <array>
#include <optional>
#include <plugbay/config.hpp>
#include <string>
#include <vector>

namespace process {

struct Descriptor {
  // Throws if it is the result of a failed call.
  explicit Descriptor(int opened);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(); }

  void close();

  int number;
};

struct Pipe {
  Pipe();

  // Closes `out` at its end.
  void read_onto(std::string& text);

  Descriptor out;
  Descriptor in;

 private:
  explicit Pipe(std::array<int, 2> ends) : out(ends[0]), in(ends[1]) {}
};

// As a config gives it.
struct Command {
  std::vector<std::string> words;
  std::string folder;
  // Of the host's own, which may hold secrets, it gets only PATH, HOME, LANG and TZ.
  plugbay::Named<std::string> environment;

  // Empty if there is none.
  std::string program() const;
  void check(plugbay::Mistakes& mistakes) const;
};

// A program and all that it starts. They end with this, or with the host, even if that is killed.
class Group {
 public:
  Group(const Command& command, std::array<int, 3> streams);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group();

  void signal(int number) const;
  // Nothing while the program runs; empty if it exited with 0.
  std::optional<std::string> failure() const;

 private:
  void end();

  Pipe lifeline_;
  pid_t guardian_ = 0;
  pid_t program_ = 0;
};

}  // namespace process
