#pragma once

#include <algorithm>
#include <boost/circular_buffer.hpp>
#include <utility>

namespace plugbay::kernel {

// A queue that allocates nothing until it is used, unlike std::deque, so idle agents stay small.
template <class Item>
class Fifo {
 public:
  bool empty() const { return items_.empty(); }
  std::size_t size() const { return items_.size(); }
  const Item& front() const { return items_.front(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }

  void push(Item item) {
    if (items_.full()) items_.set_capacity(std::max<std::size_t>(2, items_.size() * 2));
    items_.push_back(std::move(item));
  }
  // Makes the first that fits the next to leave. There must be one.
  template <class Fits>
  void bring_forward(const Fits& fits) {
    const auto found = std::find_if(items_.begin(), items_.end(), fits);
    std::rotate(items_.begin(), found, found + 1);
  }
  Item pop() {
    Item item = std::move(items_.front());
    items_.pop_front();
    if (items_.empty() && items_.capacity() > largest_kept) items_.set_capacity(0);
    return item;
  }

 private:
  static constexpr std::size_t largest_kept = 4096;

  boost::circular_buffer<Item> items_;
};

}  // namespace plugbay::kernel
