// Typed failures, shared by plugins and by programs that embed the host.
#pragma once

#include <plugbay/abi.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace plugbay {

enum class Status : std::int32_t {
  ok = PLUGBAY_OK,
  failed = PLUGBAY_FAILED,
  invalid = PLUGBAY_INVALID,
  wrong_state = PLUGBAY_WRONG_STATE,
  stopped = PLUGBAY_STOPPED,
  crashed = PLUGBAY_CRASHED,
  killed = PLUGBAY_KILLED,
  bad_plugin = PLUGBAY_BAD_PLUGIN,
  unsupported = PLUGBAY_UNSUPPORTED,
  not_found = PLUGBAY_NOT_FOUND,
  full = PLUGBAY_FULL,
  too_large = PLUGBAY_TOO_LARGE,
  too_deep = PLUGBAY_TOO_DEEP,
  timed_out = PLUGBAY_TIMED_OUT,
  cancelled = PLUGBAY_CANCELLED,
  closed = PLUGBAY_CLOSED,
  journal_failed = PLUGBAY_JOURNAL_FAILED,
  over_budget = PLUGBAY_OVER_BUDGET,
  denied = PLUGBAY_DENIED,
  unreachable = PLUGBAY_UNREACHABLE,
  bad_config = PLUGBAY_BAD_CONFIG,
};

enum class ErrorKind : std::int32_t { agent = 1, plugin = 2, bus = 3, config = 4 };

constexpr plugbay_status to_abi(Status status) {
  return static_cast<plugbay_status>(status);
}

constexpr ErrorKind kind_of(Status status) {
  const int family = to_abi(status) / 100;
  return family >= 1 && family <= 4 ? static_cast<ErrorKind>(family) : ErrorKind::agent;
}

constexpr std::string_view name_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::plugin:
      return "plugin";
    case ErrorKind::bus:
      return "bus";
    case ErrorKind::config:
      return "config";
    default:
      return "agent";
  }
}

constexpr std::string_view name_of(Status status) {
  switch (status) {
    case Status::ok:
      return "ok";
    case Status::invalid:
      return "invalid";
    case Status::wrong_state:
      return "wrong_state";
    case Status::stopped:
      return "stopped";
    case Status::crashed:
      return "crashed";
    case Status::killed:
      return "killed";
    case Status::bad_plugin:
      return "bad_plugin";
    case Status::unsupported:
      return "unsupported";
    case Status::not_found:
      return "not_found";
    case Status::full:
      return "full";
    case Status::too_large:
      return "too_large";
    case Status::too_deep:
      return "too_deep";
    case Status::timed_out:
      return "timed_out";
    case Status::cancelled:
      return "cancelled";
    case Status::closed:
      return "closed";
    case Status::journal_failed:
      return "journal_failed";
    case Status::over_budget:
      return "over_budget";
    case Status::denied:
      return "denied";
    case Status::unreachable:
      return "unreachable";
    case Status::bad_config:
      return "bad_config";
    default:
      return "failed";
  }
}

// Thrown out of a handler, it reaches the caller with its status intact.
class Error : public std::runtime_error {
 public:
  Error(Status status, std::string_view reason)
      : std::runtime_error(std::string(reason)), status_(status) {}

  Status status() const { return status_; }
  ErrorKind kind() const { return kind_of(status_); }

 private:
  Status status_;
};

}  // namespace plugbay
