#include "journal/opening.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "journal/base.hpp"
#include "journal/frame.hpp"
#include "journal/quick_fold.hpp"
#include "journal/reader.hpp"
#include "platform/files.hpp"
#include "text/text.hpp"

namespace plugbay::journal {
namespace {

namespace fs = std::filesystem;

std::uint64_t run_of(const fs::path& file) {
  const std::string name = file.filename().string();
  std::uint64_t run = 0;
  std::from_chars(name.data(), name.data() + name.size(), run);
  return run;
}

// Also removes the other files of the runs before it whose segments have all been trimmed.
std::uint64_t find_last_run(const fs::path& folder) {
  if (!fs::exists(folder)) return 0;
  std::map<std::uint64_t, std::vector<fs::path>> runs;
  for (const auto& entry : fs::directory_iterator(folder))
    runs[run_of(entry.path())].push_back(entry.path());
  runs.erase(0);
  if (runs.empty()) return 0;
  for (const auto& [run, files] : runs) {
    const bool has_segments = std::ranges::any_of(
        files, [](const fs::path& file) { return file.extension() == ".segment"; });
    if (has_segments || run == runs.rbegin()->first) continue;
    for (const fs::path& file : files) fs::remove(file);
  }
  return runs.rbegin()->first;
}

struct Reading {
  Base base;
  Position end;  // of the last record that counts
};

Reading read_run(const RunFiles& files, const Notice& notice) {
  Reading reading{files.read_base(), {}};
  const auto store = disk_store(files.folder);
  QuickFold fold(std::move(reading.base.past));
  Reader reader(
      *store,
      {.run = files.run, .after = reading.base.covered, .must_be_whole = true, .notice = notice});
  reading.end = {{files.run, reading.base.covered}, UINT64_MAX};
  if (const std::optional<Position> end = fold.read(reader)) reading.end = *end;
  reading.base.past = std::move(fold).finish();
  return reading;
}

// Later segments go first, so that a crash in between leaves no gap.
void cut_off_after(const fs::path& folder, Position end) {
  const std::vector<SegmentId> segments = disk_store(folder)->list();
  for (auto id = segments.rbegin(); id != segments.rend() && *id >= end.segment; ++id) {
    const fs::path file = folder / id->file_name();
    if (*id > end.segment) {
      fs::remove(file);
    } else if (end.offset < fs::file_size(file)) {
      fs::resize_file(file, end.offset);
    }
  }
}

auto read_crashes(const RunFiles& files, const kernel::Past& past) {
  std::map<std::string, unsigned> lines;
  std::istringstream text(platform::read_file(files.crashes()).value_or(""));
  for (std::string line; std::getline(text, line);) ++lines[line];
  decltype(Opening::crashes) crashes;
  if (lines.empty()) return crashes;
  const auto count = [&](Id task, const std::string& agent) {
    if (const auto line = lines.find(task.text() + " " + agent); line != lines.end())
      crashes[{task, agent}] = line->second;
  };
  for (const auto& [name, agent] : past.agents) {
    for (const kernel::Take& take : agent.takes) count(take.cause.id, name);
    for (const auto& [id, mail] : agent.mail) count(id, name);
  }
  return crashes;
}

std::vector<Leftover> leftovers_of(const kernel::Past& past) {
  std::multimap<std::uint64_t, Leftover> ordered;
  for (const auto& [name, agent] : past.agents) {
    for (const auto& [id, mail] : agent.mail) {
      if (mail.message->kind == PLUGBAY_MAIL && !mail.message->is_shutdown())
        ordered.insert({mail.serial, {name, mail.message}});
    }
  }
  std::vector<Leftover> all;
  all.reserve(ordered.size());
  for (auto& [serial, leftover] : ordered) all.push_back(std::move(leftover));
  return all;
}

// A mark that a power cut has spoilt only means that the run must be read.
std::optional<kernel::Past> read_finished(const RunFiles& files) {
  try {
    const std::optional<std::string> bytes = platform::read_file(files.finished());
    return bytes ? std::optional(Base::decoded(*bytes).past) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

Opening go_on_from(const RunFiles& files, const Job& job, const Notice& notice) {
  Reading reading = read_run(files, notice);
  kernel::Past& past = reading.base.past;
  if (!job.is_fresh && !job.reads_input && past.job == job.fingerprint) {
    cut_off_after(files.folder, reading.end);
    auto crashes = read_crashes(files, past);
    return {files.run, reading.base.covered, true, std::move(past), {}, std::move(crashes)};
  }
  Opening opening{.run = files.run + 1, .leftovers = leftovers_of(past)};
  if (!past.agents.empty()) {
    const std::string_view why = job.is_fresh      ? "as asked"
                                 : job.reads_input ? "for the new input"
                                                   : "since the send list has changed";
    notice(fmt::format("run {} did not finish; starting anew {}{}", files.run, why,
                       opening.leftovers.empty()
                           ? ""
                           : ", and keeping the " +
                                 text::counted(opening.leftovers.size(), "message") +
                                 " it left for `plugbay dead-letters --retry`"));
  }
  auto arrivals = std::exchange(past.arrivals, {});
  if (!job.is_fresh) opening.past = lasting_part(std::move(past));
  opening.past.arrivals = std::move(arrivals);
  return opening;
}

}  // namespace

Opening open_journal(const fs::path& folder, const Job& job, const Notice& notice) {
  const RunFiles files{folder, find_last_run(folder)};
  if (files.run == 0) return {};
  if (std::optional<kernel::Past> lasting = read_finished(files)) {
    return {.run = files.run + 1, .past = job.is_fresh ? kernel::Past() : std::move(*lasting)};
  }
  try {
    return go_on_from(files, job, notice);
  } catch (const Error& error) {
    if (!job.is_fresh) {
      throw Error(
          error.status(),
          fmt::format(
              "cannot resume run {}: {}/{}. `plugbay log` prints what comes before that, and "
              "`plugbay run --fresh` starts over, without any agent's state, and keeps the files",
              files.run, folder.string(), error.what()));
    }
    notice(fmt::format("starting anew, without what run {} left: {}", files.run, error.what()));
    return {.run = files.run + 1};
  }
}

kernel::Past lasting_part(kernel::Past past) {
  kernel::Past lasting;
  for (auto& entry : past.agents) {
    kernel::AgentPast& agent = entry.second;
    if (!agent.has(kernel::persists)) continue;
    kernel::AgentPast& kept = lasting.agents[entry.first];
    kept.plugin = std::move(agent.plugin);
    kept.build = agent.build;
    kept.traits = agent.traits;
    kept.state = std::move(agent.state);
    kept.takes = std::move(agent.takes);
    std::erase_if(kept.takes, [&agent](const kernel::Take& take) {
      return agent.mail.contains(take.cause.id);
    });
    for (kernel::Take& take : kept.takes) take.complete = true;
  }
  return lasting;
}

kernel::Past read_past(const fs::path& folder, std::uint64_t run) {
  return read_run({folder, run}, [](const std::string&) {}).base.past;
}

}  // namespace plugbay::journal
