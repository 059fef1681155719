#pragma once

#include <compare>
#include <plugbay/error.hpp>
#include <string>
#include <vector>

namespace plugbay::manifest {

// From 1. Zero for what did not come from a file.
struct Position {
  int line = 0;
  int column = 0;

  friend auto operator<=>(const Position&, const Position&) = default;
};

// One "file:line:column: message" line for each, in the file's order.
struct Mistakes : Error {
  explicit Mistakes(std::string_view lines) : Error(Status::bad_config, lines) {}
};

// Collects mistakes, so that one run of `check` shows them all.
class Problems {
 public:
  explicit Problems(std::string file) : file_(std::move(file)) {}

  void add(Position where, std::string message);
  // For a mistake that leaves nothing further to check.
  [[noreturn]] void fail(Position where, std::string message);
  void throw_if_any();
  std::size_t count() const { return found_.size(); }

 private:
  [[noreturn]] void raise();

  std::string file_;
  std::vector<std::pair<Position, std::string>> found_;
};

}  // namespace plugbay::manifest
