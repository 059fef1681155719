#include "journal/journal.hpp"

#include <set>

#include "journal/reader.hpp"
#include "platform/files.hpp"

namespace plugbay::journal {
namespace {

namespace fs = std::filesystem;

Opening open_after_dead_letters(const fs::path& state_dir, const Job& job, const Notice& notice) {
  Opening opening = open_journal(history_folder(state_dir), job, notice);
  const auto store = dead_letters_in(state_dir);
  const std::vector<SegmentId> segments = store->list();
  if (segments.empty() || segments.back().run < opening.run) return opening;
  // The log is about to grow, and a torn tail must not end up in its middle.
  Reader reader(*store, {.after = segments.back().index - 1, .notice = notice});
  while (reader.next()) {
  }
  fs::resize_file(state_dir / "dead-letters" / segments.back().file_name(),
                  reader.position().offset);
  if (!opening.resumes) opening.run = segments.back().run;
  return opening;
}

}  // namespace

fs::path history_folder(const fs::path& state_dir) {
  return state_dir / "journal";
}

std::unique_ptr<Store> history_in(const fs::path& state_dir) {
  return disk_store(history_folder(state_dir));
}

std::unique_ptr<Store> dead_letters_in(const fs::path& state_dir) {
  return disk_store(state_dir / "dead-letters");
}

Journal::Journal(const Settings& settings, const fs::path& state_dir, const Job& job,
                 const Notice& notice, Notice on_failure)
    : on_failure_(std::move(on_failure)),
      opening_(settings.on_disk ? open_after_dead_letters(state_dir, job, notice) : Opening()),
      files_{history_folder(state_dir), opening_.run},
      compactor_(settings.on_disk ? std::make_unique<Compactor>(files_, opening_.covered)
                                  : nullptr),
      history_(settings.on_disk ? history_in(state_dir) : memory_store(),
               {opening_.run, opening_.covered}, settings.keep, compactor_.get()),
      dead_letters_(settings.on_disk ? dead_letters_in(state_dir) : memory_store(),
                    {opening_.run, 0}, settings.keep, nullptr),
      any_persists_(std::ranges::any_of(opening_.past.agents, [](const auto& each) {
        return each.second.has(kernel::persists);
      })) {
  if (opening_.resumes) {
    history_.log.begin();
    return;
  }
  // Both must be safe before the new run exists, since the old one may then be trimmed.
  keep_leftovers();
  opening_.past.job = job.fingerprint;
  if (any_persists_) platform::replace_file(files_.base(), Base{0, opening_.past}.encoded(), true);
  history_.log.append(Noted{{kernel::Note::Kind::job, {}, job.fingerprint}});
}

void Journal::keep_leftovers() {
  const std::vector<Leftover> leftovers = std::exchange(opening_.leftovers, {});
  if (leftovers.empty()) return;
  // A host that died while doing this has kept some already.
  std::set<std::pair<Id, std::string>> kept;
  for (Reader reader(dead_letters_, {.run = files_.run}); const auto record = reader.next();) {
    if (!record->is<DeadLetter>()) continue;
    const auto letter = record->as<DeadLetter>();
    kept.emplace(letter.message.origin.id, letter.agent);
  }
  for (const auto& [agent, message] : leftovers) {
    if (kept.contains({message->id(), agent})) continue;
    dead_letters_.append(DeadLetter{*message, agent, Status::stopped,
                                    "it was left by a run that did not finish",
                                    kernel::wall_time()});
  }
  dead_letters_.sync();
}

[[gnu::noinline]] void Journal::fail(std::string_view cause) {
  const std::string reason = std::string("the journal failed: ").append(cause);
  {
    const std::lock_guard lock(failure_mutex_);
    if (failure_.empty()) failure_ = reason;
    if (closed_ || failed_.exchange(true)) return;
  }
  on_failure_(reason);
}

kernel::Result Journal::result_if(bool succeeded) const {
  if (succeeded) return {};
  const std::lock_guard lock(failure_mutex_);
  return {Status::journal_failed, failure_};
}

kernel::Result Journal::accepted(std::span<const kernel::Posting> postings,
                                 const kernel::Provenance& provenance) {
  return result_if(attempt([&] {
    history_.log.append_all(postings.size(), [&](std::size_t i) {
      return AcceptedView{*postings[i].message, postings[i].receivers, provenance,
                          postings.size() - i - 1};
    });
  }));
}

void Journal::answered(std::string_view agent, const kernel::HostAnswer& answer,
                       kernel::Occasion occasion) {
  attempt([&] { history_.log.append(Answered{agent, occasion, answer}); });
}

void Journal::buried(std::string_view agent, const kernel::Message& message,
                     const kernel::Result& why) {
  attempt([&] {
    dead_letters_.append(DeadLetter{message, agent, why.status, why.reason, kernel::wall_time()});
    history_.log.append(Buried{message.id(), agent});
  });
}

void Journal::snapshot(std::string_view agent, const std::optional<kernel::SavedState>& state,
                       bool is_break, std::span<const std::uint64_t> unechoed) {
  attempt([&] {
    history_.log.append(Snapshot{agent,
                                 is_break,
                                 state.has_value(),
                                 state ? state->version : 0,
                                 state ? std::string_view(state->bytes) : "",
                                 {unechoed.begin(), unechoed.end()}});
  });
}

void Journal::note(const kernel::Note& note) {
  const bool is_start =
      note.kind == kernel::Note::Kind::started || note.kind == kernel::Note::Kind::resumed;
  if (is_start && (note.first & kernel::persists) != 0) any_persists_ = true;
  attempt([&] { history_.log.append(Noted{note}); });
}

kernel::Result Journal::retried(std::string_view agent, Id dead_letter) {
  return result_if(attempt([&] { dead_letters_.append(Retried{dead_letter, agent}); }));
}

kernel::Result Journal::sync() {
  // Even after a write has failed, what came before it can be made safe.
  try {
    dead_letters_.sync();
    history_.log.sync();
    return {};
  } catch (const std::exception& error) {
    fail(error.what());
    return result_if(false);
  }
}

void Journal::close(bool has_finished) {
  if (closed_) return;
  if (!has_finished) {
    note({kernel::Note::Kind::suspended});
    sync();
  }
  if (compactor_) compactor_->stop();
  attempt([&] {
    history_.log.close();
    dead_letters_.close();
    if (!has_finished || !is_on_disk()) return;
    const Base lasting{
        0, any_persists_ ? lasting_part(read_past(files_.folder, files_.run)) : kernel::Past()};
    // If this were lost, a later host would take the run for unfinished, and find nothing left to
    // do.
    platform::replace_file(files_.finished(), lasting.encoded(), any_persists_);
  });
  closed_ = true;
}

}  // namespace plugbay::journal
