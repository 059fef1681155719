// What reading an ELF file and a PE file have in common.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <plugbay/error.hpp>
#include <string_view>
#include <vector>

#include "text/units.hpp"

namespace plugbay::platform {

[[noreturn]] inline void refuse_image(const std::string& why) {
  throw Error(Status::bad_plugin, why);
}

// Of the functions of the C and C++ libraries.
inline bool starts_threads(std::string_view name) {
  return name == "pthread_create" || name == "thrd_create" ||
         name.find("_M_start_thread") != std::string_view::npos ||
         name.starts_with("GOMP_parallel");
}

// Checks every offset against the file's size.
class ImageBytes {
 public:
  explicit ImageBytes(std::string_view bytes) : bytes_(bytes) {}

  void require(std::uint64_t offset, std::uint64_t size) const {
    if (offset <= bytes_.size() && size <= bytes_.size() - offset) return;
    refuse_image(fmt::format("is cut short ({} of at least {})", text::size_text(bytes_.size()),
                             text::size_text(offset + size)));
  }

  template <class Item>
  Item at(std::uint64_t offset) const {
    require(offset, sizeof(Item));
    Item item;
    std::memcpy(&item, bytes_.data() + offset, sizeof item);
    return item;
  }

  template <class Item>
  std::vector<Item> table(std::uint64_t offset, std::uint64_t size) const {
    require(offset, size);
    std::vector<Item> items(size / sizeof(Item));
    for (std::size_t i = 0; i < items.size(); ++i) items[i] = at<Item>(offset + i * sizeof(Item));
    return items;
  }

  std::string_view text_at(std::uint64_t offset, std::uint64_t index = 0) const {
    require(offset, index);
    const std::string_view rest = bytes_.substr(offset + index);
    return {rest.begin(), std::ranges::find(rest, '\0')};
  }

 private:
  std::string_view bytes_;
};

}  // namespace plugbay::platform
