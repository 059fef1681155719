#include "cli/stored_log.hpp"

#include <fmt/format.h>

#include <set>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "control/client.hpp"
#include "journal/journal.hpp"
#include "runtime/state_folder.hpp"
#include "text/text.hpp"

namespace plugbay::cli {

StoredLog::StoredLog(const std::filesystem::path& state_dir, Which which, std::uint64_t run) {
  options.live = control::host_is_running(state_dir);
  options.notice = [told = std::make_shared<std::set<std::string>>()](const std::string& text) {
    if (told->insert(text).second) say(text);
  };
  if (run == 0 && std::filesystem::exists(runtime::StatePaths{state_dir}.in_memory_mark())) {
    if (!options.live)
      throw Error(Status::not_found,
                  "the latest run kept its journal in memory, so it ended with the host");
    source = std::make_unique<control::RemoteSource>(
        state_dir, which == Which::history ? "history" : "dead-letters");
    return;
  }
  if (!options.live && journal::history_in(state_dir)->list().empty()) {
    throw Error(
        Status::not_found,
        fmt::format(
            "there is no journal in {}; name the manifest with -f, or the folder with --state-dir",
            text::printable(state_dir.string())));
  }
  source = which == Which::history ? journal::history_in(state_dir)
                                   : journal::dead_letters_in(state_dir);
  const std::vector<journal::SegmentId> segments = source->list();
  if (which != Which::history || segments.empty()) return;
  options.run = run == 0 ? segments.back().run : run;
  options.live = options.live && options.run == segments.back().run;
  files = {journal::history_folder(state_dir), options.run};
  is_of_running_node =
      options.live && std::filesystem::exists(runtime::StatePaths{state_dir}.placement());
  if (std::ranges::find(segments, options.run, &journal::SegmentId::run) == segments.end()) {
    throw Error(Status::not_found, fmt::format("the journal has no run {}; it has {} to {}", run,
                                               segments.front().run, segments.back().run));
  }
}

Id find_trace(const StoredLog& history, std::string_view typed) {
  const std::string wanted = text::lower(text::trimmed(typed));
  if (wanted.empty() || wanted.find_first_not_of("0123456789abcdef-") != std::string::npos) {
    throw UsageError(text::quoted(typed) + " is not an id; `plugbay log` shows them");
  }
  // A tracing system writes the same id without its dashes.
  const auto digits_of = [](std::string id) {
    std::erase(id, '-');
    return id;
  };
  const std::string digits = digits_of(wanted);
  std::set<Id> by_trace;
  std::set<Id> by_message;
  for (journal::Reader reader(*history.source, history.options);
       const auto record = reader.next();) {
    if (!record->is<journal::Accepted>()) continue;
    const plugbay_origin origin = record->as<journal::Accepted>().message.origin;
    if (digits_of(Id(origin.trace).text()).starts_with(digits)) by_trace.insert(origin.trace);
    if (digits_of(Id(origin.id).text()).starts_with(digits)) by_message.insert(origin.trace);
    if (by_trace.size() > 1) break;
  }
  const std::set<Id>& found = by_trace.empty() ? by_message : by_trace;
  // It may be known only to other nodes.
  if (found.empty() && history.is_of_running_node && Id::from_text(wanted))
    return Id::from_text(wanted);
  if (found.empty())
    throw Error(Status::not_found, "the latest run has no trace or message " + wanted);
  if (found.size() > 1) throw UsageError("several ids begin with " + wanted + "; give more of it");
  return *found.begin();
}

}  // namespace plugbay::cli
