// What many messages have in common, which the journal writes once in each segment.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace plugbay::kernel {

// Where the journal last spelt something out, and the number it gave it. Under the journal's lock.
struct Listing {
  std::uint32_t segment = 0;
  std::uint32_t number = 0;
};

struct Label {
  std::string name;
  mutable Listing listing = {};
};

struct Envelope {
  Envelope(std::string_view from, std::string_view to, std::string_view port)
      : texts(std::string(from).append(1, '\0').append(to).append(1, '\0').append(port)),
        from_size(from.size()),
        to_size(to.size()),
        port_size(port.size()) {}

  std::string_view from() const { return {texts.data(), from_size}; }
  std::string_view to() const { return {texts.data() + from_size + 1, to_size}; }
  std::string_view port() const { return {texts.data() + from_size + to_size + 2, port_size}; }

  std::string texts;  // those three as a message holds them, for one copy
  std::size_t from_size;
  std::size_t to_size;
  std::size_t port_size;
  std::string address;  // as the sender gave it
  std::vector<std::string_view> receiver_names;
  mutable Listing listing;
};

}  // namespace plugbay::kernel
