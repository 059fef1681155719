#include "isolation/worker.hpp"

#include <fmt/format.h>

#include "kernel/clock.hpp"
#include "text/units.hpp"

namespace plugbay::isolation {
namespace {

using namespace std::chrono_literals;

constexpr auto check_period = 50ms;
// How long a handler has to notice an interrupt or a timeout.
constexpr Duration time_to_give_way = 500ms;

}  // namespace

Worker::Worker(const Program& program, Options options)
    : Worker(program, std::move(options), platform::LocalStream::pair(),
             platform::LocalStream::pair()) {}

Worker::Worker(const Program& program, Options options, Streams calls, Streams threads)
    : options_(std::move(options)),
      calls_(std::move(calls.first)),
      threads_(std::move(threads.first)),
      process_({program.helper.string(), std::string(child_argument), program.library.string(),
                std::to_string(options_.memory_limit), options_.label},
               {.inherited = {&calls.second.descriptor(), &threads.second.descriptor()}}),
      thread_server_([this] { serve_threads(); }) {
  calls_.stream().set_read_timeout(check_period);
}

Worker::~Worker() {
  serving_ = false;
  threads_.stream().hang_up();
  thread_server_.join();
}

void Worker::begin_serving() {
  const std::lock_guard lock(mutex_);
  serving_ = true;
  if (died_) note_death({});
}

plugbay_status Worker::call(const Packet& request, plugbay_output* out) {
  const std::lock_guard lock(mutex_);
  std::string verdict;
  if (const std::optional<Packet> result = died_ ? std::nullopt : exchange(request, verdict)) {
    if (out != nullptr) out->write(out, result->message.payload);
    return static_cast<plugbay_status>(result->first);
  }
  note_death(verdict);
  if (out != nullptr) out->write(out, to_abi(death_.reason));
  return to_abi(death_.status);
}

// Sets `verdict` if it gives up on a process that is still there.
std::optional<Packet> Worker::exchange(const Packet& request, std::string& verdict) {
  const kernel::Time began = kernel::Clock::now();
  kernel::Time next_check = began + check_period;
  kernel::Time must_end = kernel::never;
  const std::function<bool()> keep_waiting = [&] {
    const kernel::Time now = kernel::Clock::now();
    if (now < next_check) return true;
    next_check = now + check_period;
    if (process_.has_ended()) return false;
    const bool is_unwanted = request.op == Op::deliver && !stopping_ &&
                             options_.host->interrupted(options_.self, {}) != PLUGBAY_OK;
    if (is_unwanted) must_end = std::min(must_end, now + time_to_give_way);
    if (now >= must_end)
      verdict = "did not return from a task that had timed out or was interrupted";
    if (now - began >= options_.call_limit)
      verdict = "spent more than " + text::duration_text(options_.call_limit) + " in one call";
    return verdict.empty();
  };
  try {
    if (!calls_.write(request)) return std::nullopt;
    while (const std::optional<Packet> packet = calls_.read(keep_waiting)) {
      if (packet->op == Op::result) return packet;
      if (!answer_host_call(*options_.host, options_.self, *packet, calls_) || !keep_waiting())
        break;
    }
  } catch (const Error& error) {
    verdict = std::string("could not be talked to: ") + error.what();
  }
  return std::nullopt;
}

void Worker::serve_threads() {
  std::string verdict;
  try {
    while (const std::optional<Packet> packet = threads_.read()) {
      if (!answer_host_call(*options_.host, options_.self, *packet, threads_)) break;
    }
  } catch (const Error& error) {
    verdict = std::string("could not be talked to: ") + error.what();
  }
  const std::lock_guard lock(mutex_);
  note_death(verdict);
}

void Worker::note_death(const std::string& verdict) {
  if (!died_) {
    const platform::Ending ending = process_.kill();
    if (!verdict.empty()) {
      death_ = {Status::crashed, fmt::format("its process {}, and was killed", verdict)};
    } else if (ending.code == out_of_memory_code && options_.memory_limit > 0) {
      death_ = {Status::crashed,
                "its process passed its memory limit of " + text::size_text(options_.memory_limit)};
    } else {
      death_ = {ending.came_from_outside() ? Status::killed : Status::crashed,
                "its process " + ending.text()};
    }
    died_ = true;
  }
  if (serving_) options_.host->exit(options_.self, to_abi(death_.status), to_abi(death_.reason));
}

}  // namespace plugbay::isolation
