#pragma once

#include <filesystem>
#include <functional>

#include "control/frame.hpp"
#include "journal/store.hpp"

namespace plugbay::control {

bool host_is_running(const std::filesystem::path& state_dir);

// A connection to the host that runs on a state folder.
class Client {
 public:
  // Throws if there is none.
  explicit Client(const std::filesystem::path& state_dir);

  // Returns the answer, or throws the host's Error. Pieces that come before it go to `on_part`.
  Frame call(std::string_view operation, JsonObject arguments = {}, std::string_view body = {},
             const std::function<void(const Frame&)>& on_part = {});

 private:
  platform::LocalStream stream_;
};

// A log that a running host keeps in memory: "history" or "dead-letters".
class RemoteSource final : public journal::Source {
 public:
  RemoteSource(const std::filesystem::path& state_dir, std::string log)
      : client_(state_dir), log_(std::move(log)) {}

  std::vector<journal::SegmentId> list() const override;
  std::optional<std::string> read(journal::SegmentId id, std::uint64_t offset,
                                  std::size_t limit) const override;

 private:
  mutable Client client_;
  std::string log_;
};

}  // namespace plugbay::control
