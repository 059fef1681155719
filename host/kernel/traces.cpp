#include "kernel/traces.hpp"

#include <fmt/format.h>

#include <plugbay/lookup.hpp>

#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay::kernel {
namespace {

constexpr std::size_t accounts_kept = 50'000;
constexpr Duration look_again_while_waiting = std::chrono::seconds(1);

Result past_budget(std::string_view key, const std::string& amount) {
  return {
      Status::over_budget,
      fmt::format("this trace has spent its budget of {}; `budget: {{{}: ...}}` in the manifest "
                  "raises it",
                  amount, key)};
}

}  // namespace

std::uint64_t tokens_in(std::string_view metadata) {
  if (metadata.find("\"tokens\"") == std::string_view::npos) return 0;
  return std::clamp<std::int64_t>(integer_at(parse_json(metadata), "tokens"), 0, UINT32_MAX);
}

void Traces::set_budget(Budget budget) {
  const std::lock_guard lock(mutex_);
  budget_ = budget;
}

Traces::Account& Traces::account(Id trace) {
  if (const auto known = recent_.find(trace); known != recent_.end()) return known->second;
  const Accounts::node_type earlier = older_.extract(trace);
  if (recent_.size() >= accounts_kept) older_ = std::exchange(recent_, {});
  return recent_[trace] = earlier ? earlier.mapped() : Account();
}

[[gnu::noinline]] Result Traces::spend_call(Id trace) {
  const Time time = now(trace);
  const std::lock_guard lock(mutex_);
  Account& spent = account(trace);
  spent.opened = std::min(spent.opened, time);
  if (spent.calls >= budget_.calls)
    return past_budget("calls", text::counted(budget_.calls, "call"));
  if (spent.tokens >= budget_.tokens)
    return past_budget("tokens", text::counted(budget_.tokens, "token"));
  if (time - spent.opened >= budget_.time)
    return past_budget("time", text::duration_text(budget_.time));
  ++spent.calls;
  return {};
}

void Traces::spend_tokens(Id trace, std::uint64_t tokens) {
  const std::lock_guard lock(mutex_);
  account(trace).tokens += tokens;
}

void Traces::cancel(Id trace) {
  const std::lock_guard lock(mutex_);
  account(trace).is_cancelled = true;
  cancelled_bits_ |= bit_of(trace);
}

[[gnu::noinline]] bool Traces::was_cancelled(Id trace) const {
  const std::lock_guard lock(mutex_);
  for (const Accounts* accounts : {&recent_, &older_}) {
    if (const auto known = accounts->find(trace); known != accounts->end())
      return known->second.is_cancelled;
  }
  return false;
}

void Traces::renew(Id trace) {
  const std::lock_guard lock(mutex_);
  recent_.erase(trace);
  older_.erase(trace);
}

void Traces::begin_wait(Id trace) {
  const std::lock_guard lock(mutex_);
  any_has_waited_ = true;
  if (Waits& waits = waits_[trace]; waits.open++ == 0) waits.since = timeline_.now();
}

void Traces::end_wait(Id trace) {
  const std::lock_guard lock(mutex_);
  if (Waits& waits = waits_[trace]; --waits.open == 0) waits.past += timeline_.now() - waits.since;
}

bool Traces::is_waiting(Id trace) const {
  const std::lock_guard lock(mutex_);
  const auto waits = waits_.find(trace);
  return waits != waits_.end() && waits->second.open > 0;
}

Time Traces::now(Id trace) const {
  if (!any_has_waited_.load(std::memory_order_relaxed)) return timeline_.now();
  const std::lock_guard lock(mutex_);
  const auto known = waits_.find(trace);
  if (known == waits_.end()) return timeline_.now();
  const Waits& waits = known->second;
  return (waits.open > 0 ? waits.since : timeline_.now()) - waits.past;
}

void Traces::run_when_due(Id trace, Time deadline, const std::function<void()>& action) {
  Duration left = deadline - now(trace);
  if (left <= Duration::zero()) return action();
  if (is_waiting(trace)) left = std::max(left, look_again_while_waiting);
  timeline_.at(timeline_.after(left), [=, this] { run_when_due(trace, deadline, action); });
}

}  // namespace plugbay::kernel
