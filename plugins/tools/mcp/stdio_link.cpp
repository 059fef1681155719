#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <csignal>
#include <mutex>
#include <thread>

#include "common/lines.hpp"
#include "common/mcp/wire.hpp"
#include "tools/mcp/link.hpp"

namespace mcp {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t errors_kept = 2000;
constexpr std::size_t most_unwritten = 256U << 20U;
constexpr auto patience_for_exit = 500ms;

class StdioLink final : public Link {
 public:
  StdioLink(const Settings& settings, LinkEvents events)
      : events_(std::move(events)),
        group_(settings.launch(), {input_.out.number, output_.in.number, errors_.in.number}) {
    input_.out.close();
    output_.in.close();
    errors_.in.close();
    ::fcntl(input_.in.number, F_SETFL, O_NONBLOCK);
    thread_ = std::thread([this] { run(); });
  }

  ~StdioLink() override {
    is_closing_ = true;
    ::eventfd_write(bell_.number, 1);
    thread_.join();
  }

  void send(Parcel parcel) override {
    const std::lock_guard lock(mutex_);
    queued_.append(parcel.message) += '\n';
    ::eventfd_write(bell_.number, 1);
  }

 private:
  void run() {
    sigset_t broken_pipe;
    ::sigemptyset(&broken_pipe);
    ::sigaddset(&broken_pipe, SIGPIPE);
    ::pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);

    // What it has started may hold the pipes open, so the program itself is looked at too.
    while (!is_closing_ && trouble_.empty() && !group_.failure()) exchange(250ms);
    input_.in.close();
    const bool has_ended = has_ended_soon();
    if (!has_ended) group_.signal(SIGTERM);
    if (!has_ended && is_closing_) has_ended_soon();
    group_.signal(SIGKILL);
    for (const auto end = Clock::now() + 100ms; Clock::now() < end && exchange(0ms);) {
    }
    const std::string failure = has_ended && !is_at_fault_ ? *group_.failure() : trouble_;
    const std::string tail = common::with_valid_utf8(common::trimmed(error_tail_));
    events_.on_end("the server " + (failure.empty() ? "exited with code 0" : failure) +
                   (tail.empty() ? "" : ": " + tail));
  }

  bool has_ended_soon() {
    for (const auto end = Clock::now() + patience_for_exit; Clock::now() < end; exchange(2ms)) {
      if (group_.failure()) return true;
    }
    return false;
  }

  // Returns whether anything was ready.
  bool exchange(std::chrono::milliseconds wait) {
    take_queued();
    std::array<pollfd, 4> ends{{{bell_.number, POLLIN, 0},
                                {unwritten_.empty() ? -1 : input_.in.number, POLLOUT, 0},
                                {output_.out.number, POLLIN, 0},
                                {errors_.out.number, POLLIN, 0}}};
    if (::poll(ends.data(), ends.size(), static_cast<int>(wait.count())) <= 0) return false;
    if (eventfd_t rings = 0; ends[0].revents != 0) ::eventfd_read(bell_.number, &rings);
    if (ends[1].revents != 0) write();
    if (ends[2].revents != 0) read();
    if (ends[3].revents != 0) errors_.read_onto(error_tail_);
    if (error_tail_.size() > errors_kept) error_tail_.erase(0, error_tail_.size() - errors_kept);
    return true;
  }

  void take_queued() {
    const std::lock_guard lock(mutex_);
    if (queued_.size() > most_unwritten) blame("has stopped reading its input");
    if (!unwritten_.empty()) return;
    writing_ = std::exchange(queued_, {});
    unwritten_ = writing_;
  }

  void write() {
    const ssize_t written = ::write(input_.in.number, unwritten_.data(), unwritten_.size());
    if (written > 0) unwritten_.remove_prefix(static_cast<std::size_t>(written));
    if (written < 0 && errno == EPIPE) trouble_ = "closed its input";
  }

  void read() {
    std::string bytes;
    output_.read_onto(bytes);
    const bool has_closed = output_.out.number < 0;
    lines_.feed(
        has_closed ? "\n" : std::string_view(bytes),
        [this](std::string_view line) { events_.on_message(std::string(line)); },
        [this] { blame("wrote a line past the limit of 32 MiB"); });
    if (has_closed && trouble_.empty()) trouble_ = "closed its output";
  }

  void blame(const char* fault) {
    trouble_ = fault;
    is_at_fault_ = true;
  }

  const LinkEvents events_;
  process::Pipe input_;
  process::Pipe output_;
  process::Pipe errors_;
  process::Descriptor bell_{::eventfd(0, EFD_CLOEXEC)};
  process::Group group_;

  std::mutex mutex_;
  std::string queued_;
  std::atomic<bool> is_closing_ = false;

  std::string writing_;
  std::string_view unwritten_;
  common::Lines lines_{longest_message};
  std::string error_tail_;
  std::string trouble_;
  bool is_at_fault_ = false;
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Link> stdio_link(const Settings& settings, LinkEvents events) {
  return std::make_unique<StdioLink>(settings, std::move(events));
}

}  // namespace mcp
