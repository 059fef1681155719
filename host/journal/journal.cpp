#include "journal/journal.hpp"

#include "kernel/clock.hpp"

namespace plugbay::journal {
namespace {

std::uint64_t last_run(const Source& source) {
  const std::vector<SegmentId> segments = source.list();
  return segments.empty() ? 0 : segments.back().run;
}

std::uint64_t next_run(const std::filesystem::path& state_dir) {
  return std::max(last_run(*history_in(state_dir)), last_run(*dead_letters_in(state_dir))) + 1;
}

}  // namespace

std::unique_ptr<Store> history_in(const std::filesystem::path& state_dir) {
  return disk_store(state_dir / "journal");
}

std::unique_ptr<Store> dead_letters_in(const std::filesystem::path& state_dir) {
  return disk_store(state_dir / "dead-letters");
}

Journal::Journal(const Settings& settings, const std::filesystem::path& state_dir,
                 FailureHandler on_failure)
    : on_failure_(std::move(on_failure)),
      run_(settings.on_disk ? next_run(state_dir) : 1),
      history_(settings.on_disk ? history_in(state_dir) : memory_store(), run_, settings.keep),
      dead_letters_(settings.on_disk ? dead_letters_in(state_dir) : memory_store(), run_,
                    settings.keep) {
  history_.begin();
}

template <class Write>
kernel::Result Journal::attempt(const Write& write) {
  try {
    write();
    return {};
  } catch (const std::exception& error) {
    const std::string reason = std::string("the journal failed: ") + error.what();
    on_failure_(reason);
    return {Status::journal_failed, reason};
  }
}

kernel::Result Journal::accepted(const kernel::Message& message,
                                 std::span<const std::string_view> receivers) {
  const std::size_t holds = message.kind == PLUGBAY_REPLY ? 0 : receivers.size();
  return attempt(
      [&] { message.record_place = history_.append(AcceptedView{message, receivers}, holds); });
}

void Journal::taken(std::string_view agent, const kernel::Message& message) {
  const Id id = message.kind == PLUGBAY_WAKE ? message.parent : message.origin.id;
  attempt([&] { history_.append(Taken{id, agent}); });
}

void Journal::handled(std::string_view agent, const kernel::Message& message) {
  attempt([&] { history_.append_and_release(Handled{message.id(), agent}, message.record_place); });
}

void Journal::buried(std::string_view agent, const kernel::Message& message,
                     const kernel::Result& why) {
  attempt([&] {
    dead_letters_.append(DeadLetter{message, agent, why.status, why.reason, kernel::wall_time()});
    history_.append_and_release(Buried{message.id(), agent}, message.record_place);
  });
}

kernel::Result Journal::retried(std::string_view agent, Id dead_letter) {
  return attempt([&] { dead_letters_.append(Retried{dead_letter, agent}); });
}

kernel::Result Journal::sync() {
  return attempt([&] {
    history_.sync();
    dead_letters_.sync();
  });
}

void Journal::close() {
  attempt([&] {
    history_.close();
    dead_letters_.close();
  });
}

}  // namespace plugbay::journal
