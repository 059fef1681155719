#pragma once

#include <filesystem>
#include <memory>
#include <plugbay/id.hpp>

#include "journal/base.hpp"
#include "journal/reader.hpp"

namespace plugbay::cli {

// One of a host's two logs, whether the host is running or has finished.
struct StoredLog {
  enum class Which { history, dead_letters };

  // Throws if the host left no journal. Run zero is the latest.
  StoredLog(const std::filesystem::path& state_dir, Which which, std::uint64_t run = 0);

  std::unique_ptr<journal::Source> source;
  bool is_of_running_node = false;
  journal::Reader::Options options;
  std::optional<journal::RunFiles> files;  // of a history on disk
};

// The trace of the message whose id, or whose trace's id, begins with what was typed.
Id find_trace(const StoredLog& history, std::string_view typed);

}  // namespace plugbay::cli
