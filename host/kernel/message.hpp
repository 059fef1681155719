#pragma once

#include <plugbay/abi.h>

#include <atomic>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <cstdint>
#include <plugbay/error.hpp>
#include <plugbay/id.hpp>
#include <plugbay/payload.hpp>

namespace plugbay::kernel {

class Message;
using MessagePtr = boost::intrusive_ptr<const Message>;

constexpr std::string_view external_sender = "external";

// The ABI's message and its bytes in one counted allocation, so that delivery passes a pointer.
class Message : public plugbay_message {
 public:
  // Copies what `fields` points to. Given `payload_owner`, it shares that message's payload.
  static MessagePtr make(const plugbay_message& fields, const MessagePtr& payload_owner = {});

  Id id() const { return origin.id; }
  bool is_request() const { return (origin.flags & PLUGBAY_REQUEST) != 0; }
  bool is_part() const { return (origin.flags & PLUGBAY_PART) != 0; }
  bool is_shutdown() const {
    return kind == PLUGBAY_MAIL && content == PLUGBAY_EVENT && view(name) == shutdown_event;
  }
  std::size_t weight() const { return payload.size + metadata.size; }

  // Set when a request ends in an error or a timer is cancelled, so that no work starts on it.
  mutable std::atomic<Status> abandoned = Status::ok;
  // Set once the task of a request or a tick has ended. Its timer may then send the next tick.
  mutable std::atomic<bool> finished = false;

  friend void intrusive_ptr_add_ref(const Message* message) {
    message->references_.fetch_add(1, std::memory_order_relaxed);
  }
  friend void intrusive_ptr_release(const Message* message) {
    if (message->references_.fetch_sub(1, std::memory_order_acq_rel) == 1) destroy(message);
  }

 private:
  explicit Message(const plugbay_message& fields) : plugbay_message(fields) {}
  static void destroy(const Message* message);

  mutable std::atomic<std::uint32_t> references_ = 1;
  MessagePtr payload_owner_;
};

// The fields of a new message that continues `cause`, or starts a trace if that has no id.
plugbay_message draft(std::int32_t kind, const plugbay_origin& cause, std::string_view from,
                      std::string_view to);

// Takes over the payload, name, metadata, content and priority.
void fill(plugbay_message& fields, const plugbay_outgoing& outgoing);

// The same message, with more flags and another deadline.
MessagePtr amended(const MessagePtr& message, std::uint32_t flags, std::int64_t deadline);

// What tells an agent that its wait has ended.
MessagePtr make_wake(Id wait);

}  // namespace plugbay::kernel
