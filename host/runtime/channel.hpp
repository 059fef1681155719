// Messages from outside the host, and a queue of them.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <plugbay/payload.hpp>
#include <string>

namespace plugbay {

// A payload that owns its bytes.
struct Event {
  Event(const Payload& payload)
      : bytes(payload.bytes()), name(payload.name()), content(payload.content()) {}
  Payload payload() const { return Payload::as(content, bytes, name); }

  std::string bytes;
  std::string name;
  Content content;
};

// A bounded, thread-safe queue for Runtime::feed.
class Channel {
 public:
  explicit Channel(std::size_t capacity = 1024) : capacity_(capacity) {}

  // Waits for room. False once the channel is closed.
  bool push(const Payload& payload) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closed_ || events_.size() < capacity_; });
    if (closed_) return false;
    events_.emplace_back(payload);
    changed_.notify_all();
    return true;
  }

  // Waits for an event. Nothing once the channel is closed and empty.
  std::optional<Event> pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closed_ || !events_.empty(); });
    if (events_.empty()) return std::nullopt;
    Event event = std::move(events_.front());
    events_.pop_front();
    changed_.notify_all();
    return event;
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

 private:
  std::size_t capacity_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Event> events_;
  bool closed_ = false;
};

}  // namespace plugbay
