#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <plugbay/lookup.hpp>

namespace follow {

// How far a file has been read. A file is known by how it begins, which every system can tell.
struct Position {
  std::int64_t offset = 0;
  std::int64_t digest = 0;  // of its first bytes, as far as they have been read

  plugbay::JsonObject json() const { return {{"offset", offset}, {"digest", digest}}; }
  static Position in(const plugbay::Json& json) {
    return {plugbay::integer_at(json, "offset"), plugbay::integer_at(json, "digest")};
  }
};

// Reads the lines that are added to a file, through its truncation and its replacement.
class Tail {
 public:
  // Without a position, it begins after the last whole line.
  Tail(std::filesystem::path file, std::optional<Position> position);

  // Whole lines, or nothing.
  std::string read();
  Position position() const { return position_; }

 private:
  bool is_at(std::ifstream& stream) const;
  std::string take(bool is_last);
  void move_to(std::int64_t offset);

  std::filesystem::path file_;
  std::ifstream stream_;
  Position position_;
};

}  // namespace follow
