#pragma once

#include <cstddef>
#include <new>
#include <utility>

#include "kernel/prefetch.hpp"

namespace plugbay::kernel {

// The blocks of small messages that one lane has freed, for it to use again. Other threads keep
// none.
class MessagePool {
 public:
  static constexpr std::size_t block_size = 312;

  static MessagePool& here() {
    constinit thread_local MessagePool pool;
    return pool;
  }

  void* take() {
    if (free_ == nullptr) return ::operator new(block_size);
    --count_;
    void* const block = std::exchange(free_, free_->next);
    prefetch<4>(free_);
    return block;
  }
  void give(void* block) {
    if (count_ >= limit_) return ::operator delete(block);
    ++count_;
    free_ = new (block) Free{free_};
  }
  void keep_at_most([[maybe_unused]] std::size_t blocks) {
#ifndef __SANITIZE_ADDRESS__  // reuse would hide a late read from it
    limit_ = blocks;
#endif
    while (count_ > limit_) ::operator delete(take());
  }

 private:
  struct Free {
    Free* next;
  };

  Free* free_ = nullptr;
  std::size_t count_ = 0;
  std::size_t limit_ = 0;
};

}  // namespace plugbay::kernel
