// What one node puts into a queue at a time.
#pragma once

#include <vector>

#include "wire/codec.hpp"

namespace plugbay::cluster {

constexpr std::size_t most_in_parcel = 256;

// Once decoded, it points into the bytes.
struct Parcel {
  static constexpr unsigned current_version = 1;
  struct Item {
    plugbay_message message;  // its deadline is the time that it had left
    std::string_view reply_to;
  };

  unsigned version = current_version;
  std::uint64_t sender = 0;  // the node's identity
  std::uint64_t stamp = 0;   // greater than that of any that it made before
  std::vector<Item> items = {};

  std::string encoded() const {
    constexpr std::size_t usual_rest = 128;
    std::size_t size = 0;
    for (const Item& item : items) size += item.message.payload.size + usual_rest;
    wire::Encoder out{wire::StringSink()};
    out.sink.bytes.reserve(size);
    fields(out, *this);
    return std::move(out.sink.bytes);
  }
  static Parcel decoded(std::string_view bytes) {
    Parcel parcel;
    wire::Decoder in(bytes);
    fields(in, parcel);
    return parcel;
  }

 private:
  static void fields(auto& codec, auto& self) {
    codec.number(self.version);
    if (self.version != current_version)
      throw Error(Status::unsupported, "it is of another version");
    codec.fixed(self.sender);
    codec.fixed(self.stamp);
    codec.list(self.items, [&codec](auto& item) {
      wire::message_fields(codec, item.message);
      codec.bytes(item.reply_to);
    });
  }
};

}  // namespace plugbay::cluster
