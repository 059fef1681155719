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
  if (!table_) return nullptr;
  const auto found = table_->routes.find({address, is_port});
  return last_ = found == table_->routes.end() ? nullptr : found->second.get();
}

void RouteCache::add(std::unique_ptr<Route> route) {
  if (!table_ || table_->weight >= heaviest_cache) table_ = std::make_unique<Table>();
  table_->weight += route_weight + route->receivers.size();
  const Key key{route->address, route->is_port};
  last_ = table_->routes.try_emplace(key, std::move(route)).first->second.get();
}

}  // namespace plugbay::kernel
