#pragma once

#include <atomic>
#include <filesystem>

#include "journal/compactor.hpp"
#include "journal/log.hpp"
#include "journal/opening.hpp"
#include "journal/settings.hpp"
#include "journal/shorthand.hpp"

namespace plugbay::journal {

// The record of one run: its history, and its dead letters in a log of their own.
class Journal final : public kernel::Recorder {
 public:
  // Resumes the run that it finds there, or begins a new one. `on_failure` is told if a write
  // fails.
  Journal(const Settings& settings, const std::filesystem::path& state_dir, const Job& job,
          const Notice& notice, Notice on_failure);

  // For the runtime to take what it resumes from.
  Opening& opening() { return opening_; }
  const RunFiles& files() const { return files_; }
  bool is_on_disk() const { return compactor_ != nullptr; }

  using Recorder::accepted;
  kernel::Result accepted(std::span<const kernel::Posting> postings,
                          const kernel::Provenance& provenance) override;
  void answered(std::string_view agent, const kernel::HostAnswer& answer,
                kernel::Occasion occasion) override;
  void buried(std::string_view agent, const kernel::Message& message,
              const kernel::Result& why) override;
  void snapshot(std::string_view agent, const std::optional<kernel::SavedState>& state,
                bool is_break, std::span<const std::uint64_t> unechoed) override;
  void note(const kernel::Note& note) override;
  kernel::Result retried(std::string_view agent, Id dead_letter);

  kernel::Result sync();
  // Unless the run has finished, the next host resumes it.
  void close(bool has_finished);

  const Source& history() const { return history_.log; }
  const Source& dead_letters() const { return dead_letters_; }

 private:
  friend kernel::Recorder;

  // False if it failed, now or before.
  template <class Write>
  bool attempt(const Write& write) {
    if (failed_.load(std::memory_order_relaxed)) return false;
    try {
      write();
      return true;
    } catch (const std::exception& error) {
      fail(error.what());
      return false;
    }
  }
  template <class Record>
  [[gnu::noinline]] void append_long(const Record& record) {
    history_.log.append(record);
  }
  void fail(std::string_view cause);
  kernel::Result result_if(bool succeeded) const;
  void keep_leftovers();

  Notice on_failure_;
  Opening opening_;
  RunFiles files_;
  std::unique_ptr<Compactor> compactor_;
  Shorthand history_;
  Log dead_letters_;
  std::atomic<bool> any_persists_;
  std::atomic<bool> closed_ = false;
  std::atomic<bool> failed_ = false;
  mutable std::mutex failure_mutex_;
  std::string failure_;
};

std::filesystem::path history_folder(const std::filesystem::path& state_dir);
// The same two logs, for reading without a host.
std::unique_ptr<Store> history_in(const std::filesystem::path& state_dir);
std::unique_ptr<Store> dead_letters_in(const std::filesystem::path& state_dir);

}  // namespace plugbay::journal
