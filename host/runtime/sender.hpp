#pragma once

#include <functional>
#include <memory>
#include <plugbay/id.hpp>
#include <plugbay/payload.hpp>
#include <string_view>

namespace plugbay {
namespace kernel {
class Outbox;
}
namespace runtime {
struct System;
}

// Says whether whoever a call is made for has left. It is asked now and then during a wait.
using GaveUp = std::function<bool()>;

// Sends many messages from outside, at the pace of their receivers. While one exists, the runtime
// does not count as idle. For one thread at a time.
class Sender {
 public:
  // It may run `window` messages ahead of a full mailbox.
  Sender(runtime::System& system, std::size_t window, GaveUp gave_up);
  ~Sender();
  Sender(const Sender&) = delete;
  Sender& operator=(const Sender&) = delete;

  // Once this returns, the message survives a crash of the process. Throws if it was not accepted.
  Id send(std::string_view to, const Payload& payload, const Options& options = {});
  // Once this returns, all that was sent also survives a power cut, and lies inside a mailbox.
  void flush();

 private:
  void wait_for_room();

  runtime::System& system_;
  std::size_t window_;
  GaveUp gave_up_;
  std::shared_ptr<kernel::Outbox> outbox_;
};

}  // namespace plugbay
