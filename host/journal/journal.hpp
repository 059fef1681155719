#pragma once

#include <filesystem>
#include <functional>

#include "journal/log.hpp"
#include "journal/settings.hpp"
#include "kernel/recorder.hpp"

namespace plugbay::journal {

// The record of one run: its history, and its dead letters in a log of their own.
class Journal final : public kernel::Recorder {
 public:
  using FailureHandler = std::function<void(const std::string& reason)>;

  Journal(const Settings& settings, const std::filesystem::path& state_dir,
          FailureHandler on_failure);

  kernel::Result accepted(const kernel::Message& message,
                          std::span<const std::string_view> receivers) override;
  void taken(std::string_view agent, const kernel::Message& message) override;
  void handled(std::string_view agent, const kernel::Message& message) override;
  void buried(std::string_view agent, const kernel::Message& message,
              const kernel::Result& why) override;
  kernel::Result retried(std::string_view agent, Id dead_letter);

  kernel::Result sync();
  void close();

  const Source& history() const { return history_; }
  const Source& dead_letters() const { return dead_letters_; }

 private:
  template <class Write>
  kernel::Result attempt(const Write& write);

  FailureHandler on_failure_;
  std::uint64_t run_;
  Log history_;
  Log dead_letters_;
};

// The same two logs, for reading without a host.
std::unique_ptr<Store> history_in(const std::filesystem::path& state_dir);
std::unique_ptr<Store> dead_letters_in(const std::filesystem::path& state_dir);

}  // namespace plugbay::journal
