// A run's Past as a file, which stands for the segments that have been trimmed.
#pragma once

#include <filesystem>

#include "kernel/past.hpp"

namespace plugbay::journal {

struct Base {
  std::uint64_t covered = 0;  // the index of the last segment that has been folded in
  kernel::Past past = {};

  std::string encoded() const;
  // Throws if the bytes are damaged, or of another version.
  static Base decoded(std::string_view bytes);
};

// The files that stand beside a run's segments.
struct RunFiles {
  std::filesystem::path folder;
  std::uint64_t run;

  std::filesystem::path base() const { return with_suffix("base"); }
  // It exists once the run has finished, and holds the state of the agents that persist.
  std::filesystem::path finished() const { return with_suffix("finished"); }
  // A line for each time that a task has crashed the host.
  std::filesystem::path crashes() const { return with_suffix("crashes"); }
  // An empty one if there is no file.
  Base read_base() const;

 private:
  std::filesystem::path with_suffix(std::string_view suffix) const;
};

}  // namespace plugbay::journal
