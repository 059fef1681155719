#pragma once

#include <span>
#include <string_view>

#include "kernel/message.hpp"
#include "kernel/result.hpp"

namespace plugbay::kernel {

// What the kernel needs of a journal. Every member is thread-safe.
class Recorder {
 public:
  virtual ~Recorder() = default;

  // Called before anyone can see the message, and a failure refuses it. The record is needed until
  // each receiver has been reported to handled() or buried().
  virtual Result accepted(const Message& message, std::span<const std::string_view> receivers) = 0;

  // The agent is about to be given this task, reply or wake.
  virtual void taken(std::string_view agent, const Message& message) = 0;
  virtual void handled(std::string_view agent, const Message& message) = 0;
  virtual void buried(std::string_view agent, const Message& message, const Result& why) = 0;
};

}  // namespace plugbay::kernel
