// What many messages have in common, which the journal writes once in each segment.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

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
      : from_size(static_cast<std::uint16_t>(from.size())),
        to_size(static_cast<std::uint16_t>(to.size())),
        port_size(static_cast<std::uint16_t>(port.size())) {
    for (const std::string_view text : {from, to, port}) {
      texts.insert(texts.end(), text.begin(), text.end());
      texts.push_back('\0');
    }
    texts.resize((texts.size() + piece - 1) / piece * piece);
  }

  std::string_view from() const { return {texts.data(), from_size}; }
  std::string_view to() const { return {texts.data() + from_size + 1, to_size}; }
  std::string_view port() const { return {texts.data() + from_size + to_size + 2, port_size}; }

  mutable Listing listing;
  std::uint16_t from_size;
  std::uint16_t to_size;
  std::uint16_t port_size;
  // Those three as a message holds them, in whole pieces for a quick copy.
  static constexpr std::size_t piece = 16;
  boost::container::small_vector<char, 2 * piece> texts;
  std::string address;  // as the sender gave it
  boost::container::small_vector<std::string_view, 1> receiver_names;

  std::span<const std::string_view> names() const {
    return {receiver_names.data(), receiver_names.size()};
  }
};

}  // namespace plugbay::kernel
