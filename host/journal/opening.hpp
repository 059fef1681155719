// What a host makes of the journal that it finds.
#pragma once

#include <filesystem>
#include <functional>
#include <map>

#include "kernel/past.hpp"

namespace plugbay::journal {

struct Job {
  std::string fingerprint;  // of the manifest's send list
  bool reads_input = false;
  bool is_fresh = false;
};

struct Leftover {
  std::string agent;
  kernel::MessagePtr message;
};

struct Opening {
  std::uint64_t run = 1;
  std::uint64_t covered = 0;
  bool resumes = false;
  kernel::Past past = {};                // for a new run, only the agents that persist
  std::vector<Leftover> leftovers = {};  // of an unfinished run that is not resumed
  std::map<std::pair<Id, std::string>, unsigned> crashes = {};  // by task and agent
};

using Notice = std::function<void(const std::string&)>;

// It cuts off a torn tail, and changes nothing else. Throws on damage, unless the job is fresh.
Opening open_journal(const std::filesystem::path& folder, const Job& job, const Notice& notice);

// What outlasts a run: the state of the agents that persist.
kernel::Past lasting_part(kernel::Past past);
// The whole of a run that nobody is writing to.
kernel::Past read_past(const std::filesystem::path& folder, std::uint64_t run);

}  // namespace plugbay::journal
