#pragma once

#include <plugbay/error.hpp>
#include <string>

namespace plugbay::kernel {

// How something went, where a failure is ordinary and an exception would cost too much.
struct Result {
  Status status = Status::ok;
  std::string reason = {};

  bool ok() const { return status == Status::ok; }
  void throw_if_failed() const {
    if (!ok()) throw Error(status, reason);
  }
};

}  // namespace plugbay::kernel
