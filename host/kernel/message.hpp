#pragma once

#include <plugbay/abi.h>

#include <atomic>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <cstdint>
#include <plugbay/error.hpp>
#include <plugbay/id.hpp>
#include <plugbay/payload.hpp>

#include "kernel/envelope.hpp"
#include "kernel/ids.hpp"

namespace plugbay::kernel {

class Message;
using MessagePtr = boost::intrusive_ptr<const Message>;

constexpr std::string_view external_sender = "external";

// The ABI's message and its bytes in one counted allocation, so that delivery passes a pointer.
class Message : public plugbay_message {
 public:
  // Copies what `fields` points to. Given `payload_owner`, it shares that message's payload.
  static MessagePtr make(const plugbay_message& fields, const MessagePtr& payload_owner = {});
  // New mail that continues `cause`, and is neither a request nor has a deadline.
  static MessagePtr make(const Envelope& envelope, const plugbay_origin& cause,
                         const plugbay_outgoing& outgoing);

  Id id() const { return origin.id; }
  bool is_request() const { return (origin.flags & PLUGBAY_REQUEST) != 0; }
  bool is_plain() const { return origin.deadline == 0 && origin.flags == 0; }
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
    // The last holder has nobody to race with.
    if (message->references_.load(std::memory_order_acquire) == 1 ||
        message->references_.fetch_sub(1, std::memory_order_acq_rel) == 1)
      destroy(message);
  }
  // For a message that no other thread has seen: makes its one reference into this many.
  void share_among(std::size_t holders) const {
    references_.store(static_cast<std::uint32_t>(holders), std::memory_order_relaxed);
  }

 private:
  // Its texts are to follow it, and the caller sets every field of the ABI's.
  static Message* allocate(std::size_t text_size);
  explicit Message(bool is_pooled) : is_pooled_(is_pooled) {}
  static void destroy(const Message* message);

  bool is_pooled_;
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
