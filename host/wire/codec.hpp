// Writes and reads the fields of journal records and of packets to child processes. One function
// that lists the fields serves for measuring, writing and reading.
#pragma once

#include <plugbay/abi.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <plugbay/error.hpp>
#include <plugbay/payload.hpp>
#include <string_view>
#include <type_traits>

namespace plugbay::wire {

// Integers and lengths take 7 bits a byte, lowest first. Ids and times are stored as they are.
template <class Sink>
class Encoder {
 public:
  explicit Encoder(Sink into) : sink(std::move(into)) {}

  template <class Value>
  void fixed(const Value& value) {
    static_assert(std::has_unique_object_representations_v<Value>);
    sink.put(&value, sizeof value);
  }
  template <class Integer>
  void number(Integer value) {
    auto rest = static_cast<std::uint64_t>(value);
    for (; rest >= 0x80; rest >>= 7U) fixed(static_cast<std::uint8_t>(rest | 0x80U));
    fixed(static_cast<std::uint8_t>(rest));
  }
  // One number, in which a count that is mostly zero takes no room.
  template <class Byte>
  void byte_and_count(Byte byte, std::uint32_t count) {
    number(static_cast<std::uint8_t>(byte) | (std::uint64_t{count} << 8U));
  }
  void bytes(std::string_view text) {
    number(text.size());
    if (!text.empty()) sink.put(text.data(), text.size());
  }
  void bytes(plugbay_bytes text) { bytes(view(text)); }
  template <class Items, class Each>
  void list(const Items& items, const Each& each) {
    number(items.size());
    for (const auto& item : items) each(item);
  }

  Sink sink;
};

struct CountingSink {
  std::size_t size = 0;

  void put(const void*, std::size_t count) { size += count; }
};

struct StringSink {
  std::string bytes;

  void put(const void* more, std::size_t count) {
    bytes.append(static_cast<const char*>(more), count);
  }
};

struct MemorySink {
  char* next;

  void put(const void* bytes, std::size_t count) {
    std::memcpy(next, bytes, count);
    next += count;
  }
};

[[noreturn, gnu::noinline]] inline void record_ends_too_soon() {
  throw Error(Status::invalid, "a record ends too soon");
}

// What it reads points into the record. It throws if the record ends too soon.
class Decoder {
 public:
  explicit Decoder(std::string_view record) : rest_(record) {}

  template <class Value>
  void fixed(Value& value) {
    static_assert(std::is_trivially_copyable_v<Value>);
    std::memcpy(static_cast<void*>(&value), take(sizeof value).data(), sizeof value);
  }
  template <class Integer>
  void number(Integer& value) {
    std::uint64_t whole = 0;
    std::uint8_t byte = 0x80;
    for (unsigned shift = 0; byte >= 0x80 && shift < 64; shift += 7) {
      fixed(byte);
      whole |= static_cast<std::uint64_t>(byte & 0x7fU) << shift;
    }
    value = static_cast<Integer>(whole);
  }
  template <class Byte>
  void byte_and_count(Byte& byte, std::uint32_t& count) {
    std::uint64_t both = 0;
    number(both);
    byte = static_cast<Byte>(both & 0xffU);
    count = static_cast<std::uint32_t>(both >> 8U) & INT32_MAX;
  }
  void bytes(std::string_view& text) {
    std::size_t size = 0;
    number(size);
    text = take(size);
  }
  void bytes(std::string& text) {
    std::string_view taken;
    bytes(taken);
    text = taken;
  }
  void bytes(plugbay_bytes& text) {
    std::string_view taken;
    bytes(taken);
    text = to_abi(taken);
  }
  template <class Items, class Each>
  void list(Items& items, const Each& each) {
    std::size_t count = 0;
    number(count);
    for (; count > 0; --count) each(items.emplace_back());
  }

  std::string_view rest() const { return rest_; }

 private:
  std::string_view take(std::size_t size) {
    if (size > rest_.size()) record_ends_too_soon();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
};

template <class Codec, class Message>
void message_fields(Codec& codec, Message& message) {
  codec.number(message.kind);
  codec.fixed(message.origin.id);
  codec.fixed(message.origin.trace);
  codec.fixed(message.parent);
  codec.fixed(message.timestamp);
  codec.number(message.origin.deadline);
  codec.number(message.origin.depth);
  codec.number(message.origin.flags);
  codec.number(message.content);
  codec.number(message.priority);
  codec.number(message.status);
  codec.bytes(message.from);
  codec.bytes(message.to);
  codec.bytes(message.port);
  codec.bytes(message.name);
  codec.bytes(message.metadata);
  codec.bytes(message.payload);
}

}  // namespace plugbay::wire
