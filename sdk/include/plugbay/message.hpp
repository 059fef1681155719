// A received message.
#pragma once

#include <plugbay/error.hpp>
#include <plugbay/id.hpp>
#include <plugbay/payload.hpp>

#include <string_view>
#include <utility>

namespace plugbay {

// A counted reference to the host's one copy. The views it returns last as long as any Message
// that refers to it.
class Message {
 public:
  Message(const plugbay_host& host, const plugbay_message& raw) : host_(&host), raw_(&raw) {
    host_->retain(raw_);
  }
  // For the length of the call that delivers it, which needs no count. Its copies are counted.
  struct Borrowed {};
  Message(const plugbay_host& host, const plugbay_message& raw, Borrowed)
      : host_(&host), raw_(&raw), is_counted_(false) {}
  Message(const Message& other) : Message(*other.host_, *other.raw_) {}
  Message& operator=(Message other) noexcept {
    std::swap(host_, other.host_);
    std::swap(raw_, other.raw_);
    std::swap(is_counted_, other.is_counted_);
    return *this;
  }
  ~Message() {
    if (is_counted_) host_->release(raw_);
  }

  std::string_view text() const { return view(raw_->payload); }
  Content content() const { return static_cast<Content>(raw_->content); }
  // The task's type, or the name of the event or timer.
  std::string_view name() const { return view(raw_->name); }
  std::string_view from() const { return view(raw_->from); }
  std::string_view to() const { return view(raw_->to); }
  std::string_view port() const { return view(raw_->port); }
  std::string_view metadata() const { return view(raw_->metadata); }
  Priority priority() const { return static_cast<Priority>(raw_->priority); }

  Id id() const { return raw_->origin.id; }
  Id trace() const { return raw_->origin.trace; }
  // For a reply, the id of the request.
  Id parent() const { return raw_->parent; }
  const plugbay_origin& origin() const { return raw_->origin; }

  const plugbay_message& raw() const { return *raw_; }

  bool is_request() const { return (raw_->origin.flags & PLUGBAY_REQUEST) != 0; }
  bool wants_stream() const { return (raw_->origin.flags & PLUGBAY_STREAM) != 0; }
  bool is_part() const { return (raw_->origin.flags & PLUGBAY_PART) != 0; }
  // Work on it had begun when a host or a child process died.
  bool is_redelivery() const { return (raw_->origin.flags & PLUGBAY_REDELIVERED) != 0; }
  bool is_timer() const { return raw_->kind == PLUGBAY_TIMER; }
  bool is_event(std::string_view event) const {
    return content() == Content::event && name() == event;
  }

  // For a reply that is not ok, text() is the reason.
  Status status() const { return static_cast<Status>(raw_->status); }
  bool ok() const { return status() == Status::ok; }
  void throw_if_failed() const {
    if (!ok()) throw Error(status(), text());
  }

  // Lets a message be passed on as it is: ctx.emit("out", msg).
  operator Payload() const { return Payload::as(content(), text(), name()); }

 private:
  const plugbay_host* host_;
  const plugbay_message* raw_;
  bool is_counted_ = true;
};

}  // namespace plugbay
