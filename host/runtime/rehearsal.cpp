#include "runtime/rehearsal.hpp"

#include <fmt/format.h>

#include "replay/replay.hpp"
#include "text/text.hpp"

namespace plugbay::runtime {
namespace {

constexpr std::size_t recent_deliveries = 1000;

}  // namespace

std::vector<std::string> rehearse(System& system, const Roster& next, const Plugin& candidate,
                                  const ChangeOptions& options) {
  if (candidate.metadata().has_effects)
    throw Error(Status::unsupported,
                "it has effects outside the host, which a rehearsal would repeat");
  manifest::Problems problems(next.manifest->file.string());
  const Plan plan = make_plan(*next.manifest, next.libraries, problems, system.placement.get());
  const replay::Recording recording{system.journal.history(),
                                    system.journal.is_on_disk() ? &system.journal.files() : nullptr,
                                    true};
  std::vector<std::string> lines;
  bool is_same = true;
  for (const PlannedAgent& agent : plan.agents) {
    if (agent.plugin.get() != &candidate) continue;
    for (const std::string& instance : agent.instance_names()) {
      const replay::Verdict verdict =
          replay::replay(recording, {instance, recent_deliveries},
                         *candidate.proxy({.call = options.timeout}), *agent.spec);
      if (!verdict.crash.empty())
        throw Error(Status::crashed,
                    fmt::format("in the rehearsal of \"{}\", {}", instance, verdict.crash));
      for (const std::string& line : verdict.lines(instance))
        lines.push_back(text::printable(system.reporter.masked(line)));
      is_same = is_same && verdict.is_same();
    }
  }
  const std::string& build = candidate.copy()->id();
  if (is_same || (options.accept_differences &&
                  (options.rehearsed_build.empty() || options.rehearsed_build == build)))
    return lines;
  throw Unconfirmed(fmt::format("{}\n{}", build, fmt::join(lines, "\n")));
}

}  // namespace plugbay::runtime
