#include "kernel/route.hpp"

namespace plugbay::kernel {
namespace {

// Counted in receivers, so that a sender of ever new addresses keeps at most some 16 MiB.
constexpr std::size_t route_weight = 16;
constexpr std::size_t heaviest_cache = 1U << 19U;

}  // namespace

[[gnu::noinline]] const Route* RouteCache::begin(const Agent* sender, std::uint64_t version) {
  *this = {};
  sender_ = sender;
  version_ = version;
  return nullptr;
}

[[gnu::noinline]] const Route* RouteCache::search(std::string_view address, bool is_port) {
  const auto found = routes_.find({address, is_port});
  return last_ = found == routes_.end() ? nullptr : found->second.get();
}

void RouteCache::add(std::unique_ptr<Route> route) {
  if (weight_ >= heaviest_cache) begin(sender_, version_);
  weight_ += route_weight + route->receivers.size();
  const Key key{route->address, route->is_port};
  last_ = routes_.try_emplace(key, std::move(route)).first->second.get();
}

}  // namespace plugbay::kernel
