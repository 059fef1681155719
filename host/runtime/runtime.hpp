// The runtime, for the plugbay program and for programs that embed it. See docs/embedding.md.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <plugbay/message.hpp>
#include <string_view>
#include <vector>

#include "journal/store.hpp"
#include "runtime/channel.hpp"
#include "runtime/sender.hpp"
#include "runtime/subscription.hpp"
#include "runtime/views.hpp"

namespace plugbay {

using kernel::Kind;
using kernel::Overflow;
using kernel::State;

constexpr std::chrono::seconds default_drain{10};

enum class Until {
  stopped,        // by request_stop, or because every agent has finished
  idle,           // also once nothing is pending; mail held by a pause is a failure
  idle_unpaused,  // the same, but it waits for a paused agent to be resumed
};

struct RunOptions {
  Until until = Until::stopped;
  Duration timeout = Duration::zero();  // running past it is a failure; zero for none
  bool stop_on_failure = false;         // as soon as any agent is in the error state
  bool watch = false;                   // reload, apply and autoload as files change
  std::function<void()> on_started = {};
};

// A message that waits until a person has approved it.
struct Approval {
  std::string agent;
  Message message;
  std::int64_t since;     // in nanoseconds since 1970
  std::string node = {};  // if it waits on another

  // The object that `plugbay approvals --json` prints.
  JsonObject to_json() const;
};

// Made by a Builder. One thread starts, runs and stops it; every other member is thread-safe, and
// must not be called from an agent. Failures are thrown as Error.
class Runtime {
 public:
  explicit Runtime(std::unique_ptr<runtime::System> system);
  Runtime(Runtime&& other) noexcept;
  Runtime& operator=(Runtime&&) = delete;
  ~Runtime();

  // Loads, inits and starts everything. If that fails, all is stopped again before it throws.
  void start();
  // Starts if need be, waits for the end, and stops everything.
  Outcome run(const RunOptions& options = {});
  Outcome run_until_complete(Duration timeout) {
    return run({.until = Until::idle, .timeout = timeout});
  }
  // Waits until nothing is pending, and leaves it running. False if the time ran out first.
  bool wait_until_idle(Duration timeout);
  // Stops every agent, upstream first, each once it has drained or the time has run out.
  Outcome stop_all(Duration drain = default_drain);
  // Makes run() stop and return.
  void request_stop(Duration drain = default_drain);
  // Waits for start() or run() on another thread. False if it stopped, or never started.
  bool wait_until_started();
  // After the stop: closes the journal, and lets another host have the state folder.
  void close();

  // Returns once the message is on disk and inside its mailbox. Before the start, it queues.
  Id send(std::string_view to, const Payload& payload, const Options& options = {});
  // Sends all that comes through the channel, until it is closed, and returns the count.
  std::size_t feed(std::string_view to, Channel& channel);
  Sender sender(std::size_t window = 256, GaveUp gave_up = {});
  // Returns the reply. Given `on_part`, that is the last piece, and the others go there.
  // `on_approval` hears of each message that the request has to wait for.
  Message ask(std::string_view to, const Payload& payload, const Options& options = {},
              const std::function<void(const Message&)>& on_part = {}, const GaveUp& gave_up = {},
              const std::function<void(const Approval&)>& on_approval = {});
  // It must be destroyed before the runtime.
  runtime::Subscription subscribe(std::string_view topic);
  // Each becomes a new plain message in its old trace.
  RetryCount retry_dead_letters(const GaveUp& gave_up = {});

  // Oldest first.
  std::vector<Approval> approvals() const;
  // Of the one message whose id begins so, at each agent where it waits. Throws if there is none.
  std::vector<Approval> approvals_of(std::string_view id) const;
  void approve(const Approval& approval);
  void deny(const Approval& approval, std::string_view reason = {});
  // Ends its mail, tasks and requests, and returns how many there were. It can send no more.
  std::size_t cancel(Id trace);

  // Each applies to every instance at the address, and returns once it has taken hold.
  void pause(std::string_view address, Duration timeout = default_drain);
  void resume(std::string_view address, Duration timeout = default_drain);
  void stop(std::string_view address, Duration drain = default_drain);
  // Ends the tasks in flight and keeps the agent. Returns how many there were.
  std::size_t interrupt(std::string_view address, Duration timeout = default_drain);

  // Each takes an agent or a plugin's name, and moves every instance of that library together. If
  // it throws, the build that was serving goes on with its state.
  ChangeReport reload(std::string_view name, const ChangeOptions& options = {});
  ChangeReport rollback(std::string_view name, const ChangeOptions& options = {});
  // Touches only what differs from the manifest, by default its own. If it throws, nothing changed.
  ChangeReport apply(const std::filesystem::path& manifest_file = {},
                     const ChangeOptions& options = {});

  // On a node: one instance, to that node.
  void move(const std::string& name, const std::string& node);

  AgentInfo info(std::string_view name) const;
  // Of every instance, or of those at an address.
  std::vector<AgentStatus> status(std::string_view address = {}) const;
  // Throws not_found unless something is at the address.
  void check_address(std::string_view address) const;
  std::size_t open_requests() const;
  // The messages of this run that the journal still has, as `plugbay log --json` prints them.
  std::vector<JsonObject> events() const;
  // As the gateway gives it, from every node.
  JsonObject trace(Id id) const;
  // For journal::Reader and journal::each_dead_letter.
  const journal::Source& history() const;
  const journal::Source& dead_letters() const;
  const std::filesystem::path& state_dir() const;
  // Where platform::note_crashes_in should write, so that the next run knows what crashed this one.
  std::filesystem::path crash_notes() const;

 private:
  void take_step(std::string_view address, kernel::Step step, Duration timeout);
  Outcome finish();

  std::unique_ptr<runtime::System> system_;
  bool started_ = false;
  bool finished_ = false;
};

}  // namespace plugbay
