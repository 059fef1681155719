#pragma once

#include <plugbay/abi.h>

#include <cstddef>

namespace plugbay::kernel {

// Lets an instance in another process see the mail that follows a delivery, and go straight on to
// it for as long as it only returns. Each is still delivered in its turn, which then takes no round
// trip.
class Preview {
 public:
  virtual ~Preview() = default;

  // Before a delivery. False if it wants no more.
  virtual bool show(const plugbay_message& message) = 0;
  // After a delivery: it has begun the next that it was shown, so nothing else may come first.
  virtual bool is_ahead() const = 0;
};

}  // namespace plugbay::kernel
