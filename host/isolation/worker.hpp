#pragma once

#include <atomic>
#include <filesystem>
#include <mutex>
#include <thread>

#include "isolation/channel.hpp"
#include "isolation/run_ahead.hpp"
#include "kernel/clock.hpp"
#include "kernel/result.hpp"
#include "kernel/spec.hpp"
#include "loader/copy.hpp"
#include "platform/child_process.hpp"
#include "platform/shared_memory.hpp"

namespace plugbay::isolation {

// The host's end of one child process. The plugin's calls to the host are made here, on the thread
// that is calling it, or for the plugin's own threads on a thread of this object.
class Worker {
 public:
  struct Options {
    const plugbay_host* host;
    plugbay_instance self = 0;
    std::string label = {};  // for those who look at the process list
    std::uint64_t memory_limit = 0;
    Duration call_limit = std::chrono::seconds(10);
  };

  // `helper` is the plugbay program. Throws if the process cannot be started.
  Worker(const std::filesystem::path& helper, const loader::Copy& copy, Options options);
  ~Worker();

  // The status of the call, with its text in `out`. If the process has died, or had to be killed,
  // that is PLUGBAY_CRASHED or PLUGBAY_KILLED.
  plugbay_status call(const Packet& request, plugbay_output* out);

  // While it serves, the host is told of its death through exit, in a call or not.
  void begin_serving();
  void end_serving() { serving_ = false; }
  // From now on, that its agent is stopping is no reason to hurry it.
  void set_stopping() { stopping_ = true; }
  kernel::Preview& preview() { return ahead_; }
  bool has_died() const { return died_; }
  int process_id() const { return process_.id(); }

 private:
  using Streams = std::pair<platform::LocalStream, platform::LocalStream>;

  // How long the call under way may yet take.
  struct Patience {
    bool is_delivery;
    Duration limit;
    kernel::Time began;
    kernel::Time next_check;
    kernel::Time must_end = kernel::never;
    std::string verdict = {};  // set if it gives up on a process that is still there
  };

  Worker(const std::filesystem::path& helper, const loader::Copy& copy, Options options,
         Streams calls, Streams threads);
  std::optional<Packet> exchange(const Packet& request, Patience& patience);
  bool begin(const Packet& request);
  bool keep_waiting(Patience& patience);
  void serve_threads();
  void note_death(const std::string& verdict);

  Options options_;
  Duration opening_limit_;
  platform::SharedMemory memory_{sizeof(Shared)};
  Shared& shared_ = *static_cast<Shared*>(memory_.data());
  RunAhead ahead_{shared_.begun_ahead};
  std::optional<Packet>
      early_packet_;  // which belongs to a delivery that the host has yet to reach
  Channel calls_;
  Channel threads_;
  platform::ChildProcess process_;
  std::mutex mutex_;  // held for the length of a call
  kernel::Result death_;
  std::atomic<bool> died_ = false;
  std::atomic<bool> serving_ = false;
  std::atomic<bool> is_ending_ = false;
  bool stopping_ = false;
  std::thread thread_server_;
};

// Makes a child's call to the host, and sends back the result. False if the child has gone.
bool answer_host_call(const plugbay_host& host, plugbay_instance self, const Packet& call,
                      Channel& channel);

}  // namespace plugbay::isolation
