#include "kernel/tape.hpp"

#include <algorithm>
#include <utility>

namespace plugbay::kernel {
namespace {

constexpr std::size_t deliveries_per_snapshot = 256;
constexpr std::chrono::seconds longest_refeed{1};
constexpr std::size_t large_tape = 4U << 20U;
constexpr std::size_t longest_tape = 64U << 20U;

}  // namespace

bool Take::strays_by(HostCall call) const {
  const bool is_recorded = next_answer < answers.size();
  if (is_recorded && answers[next_answer].call == call) return false;
  if (call == HostCall::finish) return complete || is_recorded;
  return complete && (call == HostCall::send || call == HostCall::wait);
}

std::optional<HostAnswer> Take::recall(HostCall call) {
  if (next_answer < answers.size() && answers[next_answer].call == call) {
    HostAnswer answer = answers[next_answer].nth(next_send);
    if (next_send++ == answers[next_answer].more_sends) {
      ++next_answer;
      next_send = 0;
    }
    return answer;
  }
  // The plugin has gone another way than before. What it did then stands.
  if (complete) return HostAnswer{call, Status::ok, new_id()};
  if (next_send > 0) answers[next_answer++].more_sends = std::exchange(next_send, 0) - 1;
  answers.resize(next_answer, {call});
  return std::nullopt;
}

void Take::note(HostAnswer answer) {
  if (answer.call == HostCall::send && answer.status == Status::ok) {
    add_send(answer.value);
  } else {
    answers.push_back(std::move(answer));
  }
  next_answer = answers.size();
}

void Tape::restart_from(std::optional<SavedState> snapshot, std::deque<Take> takes) {
  *this = {};
  takes_ = std::move(takes);
  snapshot_ = std::move(snapshot);
}

Take& Tape::record(MessagePtr message, const plugbay_origin& cause) {
  ++fed_;
  return takes_.emplace_back(Take{std::move(message), cause});
}

void Tape::count(const Message& message, const Take* take, Duration spent) {
  ++deliveries_;
  spent_ += spent;
  bytes_ += sizeof(Take) + sizeof(Message) + message.weight();
  if (take == nullptr) return;
  for (const HostAnswer& answer : take->answers) bytes_ += sizeof answer + answer.text.size();
}

// A large state is saved less often, so that saving never costs more than the work in between.
bool Tape::is_worth_a_snapshot() const {
  const bool has_grown = deliveries_ >= deliveries_per_snapshot || bytes_ >= large_tape;
  return spent_ >= longest_refeed ||
         (has_grown && (!snapshot_ || bytes_ >= snapshot_->bytes.size()));
}

bool Tape::is_too_long() const {
  return bytes_ >= longest_tape;
}

MessagePtr Tape::message_of(Id task) const {
  const auto take =
      std::ranges::find(takes_, task, [](const Take& each) { return each.message->id(); });
  return take == takes_.end() ? nullptr : take->message;
}

void Tape::forget(const std::function<bool(Id)>& unwanted) {
  const auto goes = [&](const Take& take) { return unwanted(take.cause.id); };
  fed_ -= static_cast<std::size_t>(
      std::count_if(takes_.begin(), takes_.begin() + static_cast<std::ptrdiff_t>(fed_), goes));
  std::erase_if(takes_, goes);
}

void Tape::drop(const Take& take) {
  const auto place = std::ranges::find(takes_, &take, [](const Take& each) { return &each; });
  if (static_cast<std::size_t>(place - takes_.begin()) < fed_) --fed_;
  takes_.erase(place);
}

void Tape::rewind() {
  fed_ = 0;
  for (Take& take : takes_) take.next_answer = take.next_send = 0;
}

}  // namespace plugbay::kernel
