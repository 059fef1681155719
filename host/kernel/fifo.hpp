#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace plugbay::kernel {

// A queue that allocates nothing until it is used, unlike std::deque, and nothing in steady state.
template <class Item>
class Fifo {
 public:
  Fifo() = default;
  Fifo(Fifo&& other) noexcept { swap(other); }
  Fifo& operator=(Fifo other) noexcept {
    swap(other);
    return *this;
  }
  ~Fifo() = default;

  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }
  const Item& operator[](std::size_t place) const { return at(place); }
  const Item& front() const { return items_[first_]; }
  const void* storage() const { return items_.get(); }
  Item& back() { return at(size_ - 1); }

  void push(Item item) {
    if (size_ == capacity_) [[unlikely]]
      grow();
    // What has been moved from owns nothing, so there is no need to look at it.
    std::construct_at(&at(size_++), std::move(item));
  }
  // Makes the first that fits the next to leave. There must be one.
  template <class Fits>
  void bring_forward(const Fits& fits) {
    std::size_t place = 0;
    while (!fits(at(place))) ++place;
    for (; place > 0; --place) std::swap(at(place), at(place - 1));
  }
  Item pop() {
    Item item = std::move(items_[first_]);
    first_ = (first_ + 1) & (capacity_ - 1);
    if (--size_ == 0 && capacity_ > largest_kept) [[unlikely]]
      *this = {};
    return item;
  }

 private:
  static constexpr std::size_t largest_kept = 4096;

  Item& at(std::size_t place) const { return items_[(first_ + place) & (capacity_ - 1)]; }
  [[gnu::noinline]] void grow() {
    if (capacity_ > INT32_MAX) throw std::bad_alloc();
    const std::uint32_t capacity = std::max(2U, capacity_ * 2);
    auto larger = std::make_unique<Item[]>(capacity);
    for (std::size_t place = 0; place < size_; ++place) larger[place] = std::move(at(place));
    items_ = std::move(larger);
    capacity_ = capacity;
    first_ = 0;
  }
  void swap(Fifo& other) noexcept {
    std::swap(items_, other.items_);
    std::swap(capacity_, other.capacity_);
    std::swap(first_, other.first_);
    std::swap(size_, other.size_);
  }

  std::unique_ptr<Item[]> items_;
  std::uint32_t capacity_ = 0;  // a power of two
  std::uint32_t first_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace plugbay::kernel
