#include "control/client.hpp"

#include <fmt/format.h>

#include <chrono>
#include <thread>

#include "runtime/state_folder.hpp"
#include "text/text.hpp"

namespace plugbay::control {
namespace {

platform::LocalStream connect(const std::filesystem::path& state_dir) {
  const runtime::StatePaths paths{std::filesystem::absolute(state_dir)};
  // A host takes the lock some time before it listens, and a program that embeds one never does.
  const auto began = std::chrono::steady_clock::now();
  const auto deadline = began + std::chrono::seconds(30);
  // For one that was started a moment ago, as by `plugbay run &`.
  const auto time_to_appear = began + std::chrono::milliseconds(300);
  while (true) {
    if (auto stream = platform::LocalStream::connect(paths.control())) return std::move(*stream);
    if (std::chrono::steady_clock::now() > time_to_appear && !host_is_running(state_dir)) {
      throw Error(Status::stopped,
                  fmt::format("no host is running on {}; start one with `plugbay run`, wait for "
                              "`plugbay dev` to build, or name another with -f or --state-dir",
                              text::printable(state_dir.string())));
    }
    if (std::chrono::steady_clock::now() > deadline) {
      throw Error(Status::timed_out,
                  "the host on " + text::printable(state_dir.string()) + " does not take commands");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace

bool host_is_running(const std::filesystem::path& state_dir) {
  return platform::FileLock::holder(runtime::StatePaths{state_dir}.lock()).has_value();
}

Client::Client(const std::filesystem::path& state_dir) : stream_(connect(state_dir)) {}

Frame Client::call(std::string_view operation, JsonObject arguments, std::string_view body,
                   const std::function<void(const Frame&)>& on_part) {
  for (const auto& argument : arguments) {
    if (argument.value().is_string() && !text::is_utf8(argument.value().get_string())) {
      throw Error(Status::invalid, text::quoted(argument.value().get_string()) + " is not UTF-8");
    }
  }
  arguments["operation"] = operation;
  arguments["protocol"] = protocol_version;
  // If the write fails, the host may still have said why.
  write_frame(stream_, arguments, body);
  while (std::optional<Frame> frame = read_frame(stream_)) {
    if (const std::int64_t status = frame->number("status"); status != 0) {
      throw Error(static_cast<Status>(status), frame->body);
    }
    if (!frame->flag("part")) return std::move(*frame);
    on_part(*frame);
  }
  throw Error(Status::closed,
              "the host ended before it answered; `plugbay log` shows whether it had accepted a "
              "message, which the next run then handles");
}

std::vector<journal::SegmentId> RemoteSource::list() const {
  const Json listed = parse_json(client_.call("segments", {{"log", log_}}).body);
  std::vector<journal::SegmentId> ids;
  for (const Json& id : listed.as_array()) {
    ids.push_back({id.at(0).to_number<std::uint64_t>(), id.at(1).to_number<std::uint64_t>()});
  }
  return ids;
}

std::optional<std::string> RemoteSource::read(journal::SegmentId id, std::uint64_t offset,
                                              std::size_t limit) const {
  Frame answer = client_.call(
      "read",
      {{"log", log_}, {"run", id.run}, {"index", id.index}, {"offset", offset}, {"limit", limit}});
  return answer.flag("trimmed") ? std::nullopt : std::optional(std::move(answer.body));
}

}  // namespace plugbay::control
