#pragma once

#include <plugbay/link.h>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <plugbay/detail/output.hpp>

#include "kernel/result.hpp"

namespace plugbay::cluster {

// The plugin that is attached, which a reload may replace at any time. Thread-safe.
class Link {
 public:
  // False if there is one already.
  bool attach(plugbay_link& link);
  void detach();
  bool is(const plugbay_link& link);
  Duration patience() const { return patience_; }

  // Calls one of its functions, to which it adds `self` and `out`. On success, the result's
  // `reason` holds what that wrote.
  template <class Function, class... Arguments>
  kernel::Result operator()(Function plugbay_link::* function, Arguments... arguments) {
    plugbay_link* const link = enter();
    if (link == nullptr) return {Status::unreachable, "this node has no link"};
    detail::TextOutput out;
    const plugbay_status status = (link->*function)(link, arguments..., &out);
    leave();
    return {static_cast<Status>(status), std::move(out.text)};
  }

  // Waits for the answer for as long as `goes_on` holds.
  kernel::Result call(std::string_view node, std::string_view question,
                      const std::function<bool()>& goes_on);

 private:
  plugbay_link* enter();
  void leave();

  std::mutex mutex_;
  std::condition_variable unused_;
  std::atomic<plugbay_link*> link_ = nullptr;
  std::size_t users_ = 0;
  std::atomic<Duration> patience_{std::chrono::seconds(10)};
};

}  // namespace plugbay::cluster
