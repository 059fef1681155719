#include "isolation/worker.hpp"

#include <fmt/format.h>

#include "kernel/lane_clock.hpp"
#include "loader/installation.hpp"
#include "text/units.hpp"

namespace plugbay::isolation {
namespace {

using namespace std::chrono_literals;

constexpr auto check_period = 50ms;
constexpr auto catch_up_poll = 20us;
// How long a handler has to notice an interrupt or a timeout.
constexpr Duration time_to_give_way = 500ms;
// A script may import large libraries.
constexpr Duration time_to_interpret = 2min;

std::vector<std::string> child_command(const std::filesystem::path& helper,
                                       const loader::Copy& copy, const Worker::Options& options) {
  std::vector<std::string> words = copy.interpreter();
  if (words.empty()) {
    words = {helper.string(), std::string(child_argument)};
  } else {
    words.push_back(loader::child_library().string());
  }
  std::ranges::move(copy.code().words(), std::back_inserter(words));
  words.insert(words.end(), {std::to_string(options.memory_limit), options.label});
  return words;
}

}  // namespace

Worker::Worker(const std::filesystem::path& helper, const loader::Copy& copy, Options options)
    : Worker(helper, copy, std::move(options), platform::LocalStream::pair(),
             platform::LocalStream::pair()) {}

Worker::Worker(const std::filesystem::path& helper, const loader::Copy& copy, Options options,
               Streams calls, Streams threads)
    : options_(std::move(options)),
      opening_limit_(copy.interpreter().empty() ? options_.call_limit
                                                : std::max(options_.call_limit, time_to_interpret)),
      calls_(std::move(calls.first), Hatch(shared_.to_host, shared_.to_child)),
      threads_(std::move(threads.first)),
      process_(child_command(helper, copy, options_),
               {.inherited = {&calls.second.descriptor(), &threads.second.descriptor(),
                              &memory_.descriptor()}}),
      thread_server_([this] { serve_threads(); }) {
  calls_.stream().set_read_timeout(check_period);
}

Worker::~Worker() {
  serving_ = false;
  is_ending_ = true;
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
  const kernel::Time now = kernel::LaneClock::here().now();
  Patience patience{request.op == Op::deliver,
                    request.op == Op::describe ? opening_limit_ : options_.call_limit, now,
                    now + check_period};
  if (const std::optional<Packet> result = exchange(request, patience)) {
    if (out != nullptr && !result->text().empty()) out->write(out, result->message.payload);
    return static_cast<plugbay_status>(result->first);
  }
  note_death(patience.verdict);
  if (out != nullptr) out->write(out, to_abi(death_.reason));
  return to_abi(death_.status);
}

// False if the child has gone. Throws if it is at work on something else.
bool Worker::begin(const Packet& request) {
  if (!ahead_.is_ahead()) {
    if (request.op != Op::deliver) return !died_ && calls_.write(request);
    Packet delivery = request;
    delivery.following = ahead_.shown();
    return !died_ && calls_.write(delivery);
  }
  if (request.op == Op::deliver && ahead_.catch_up(request.message.origin.id)) return true;
  throw Error(Status::invalid, "it had gone on to mail that was no longer its next");
}

std::optional<Packet> Worker::exchange(const Packet& request, Patience& patience) {
  const std::function<bool()> may_wait = [this, &patience] {
    return !ahead_.is_ahead() && keep_waiting(patience);
  };
  try {
    if (!begin(request)) return std::nullopt;
    std::optional<Packet> packet = std::exchange(early_packet_, std::nullopt);
    if (!packet && !died_ && !ahead_.is_ahead()) packet = calls_.read(may_wait);
    if (request.op == Op::deliver && ahead_.is_ahead()) {
      early_packet_ = packet;
      return Packet{Op::result, PLUGBAY_OK};  // or it would not have gone on
    }
    ahead_.end(packet && packet->op == Op::result && packet->first == PLUGBAY_OK);
    for (; packet; packet = calls_.read(may_wait)) {
      if (packet->op == Op::result) return packet;
      if (!answer_host_call(*options_.host, options_.self, *packet, calls_) ||
          !keep_waiting(patience))
        break;
    }
  } catch (const Error& error) {
    patience.verdict = std::string("could not be talked to: ") + error.what();
  }
  return std::nullopt;
}

bool Worker::keep_waiting(Patience& patience) {
  const kernel::Time now = kernel::LaneClock::here().now();
  if (now < patience.next_check) return true;
  patience.next_check = now + check_period;
  if (process_.has_ended()) return false;
  const bool is_unwanted = patience.is_delivery && !stopping_ &&
                           options_.host->interrupted(options_.self, {}) != PLUGBAY_OK;
  if (is_unwanted) patience.must_end = std::min(patience.must_end, now + time_to_give_way);
  if (now >= patience.must_end)
    patience.verdict = "did not return from a task that had timed out or was interrupted";
  if (now - patience.began >= patience.limit)
    patience.verdict = "spent more than " + text::duration_text(patience.limit) + " in one call";
  return patience.verdict.empty();
}

void Worker::serve_threads() {
  std::string verdict;
  try {
    while (const std::optional<Packet> packet = threads_.read()) {
      // The call may be about a task that the child has begun, and the host has yet to.
      for (const std::uint64_t begun = ahead_.begun(); ahead_.caught_up() < begun && !is_ending_;)
        std::this_thread::sleep_for(catch_up_poll);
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
