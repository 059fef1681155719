#pragma once

#include <array>
#include <chrono>
#include <map>
#include <plugbay/json.hpp>

namespace gateway {

// The page for Prometheus.
class Metrics {
 public:
  // The route must outlast this.
  void count(std::string_view name, int status, std::chrono::nanoseconds taken);
  // `agents` is what `plugbay ps --json` prints.
  std::string page(const plugbay::Json& agents, std::size_t connections) const;

 private:
  static constexpr std::array bounds{0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0};
  struct Route {
    std::map<int, std::uint64_t> by_status;
    std::array<std::uint64_t, bounds.size()> within{};
    std::uint64_t count = 0;
    double seconds = 0;
  };

  std::map<std::string_view, Route> routes_;
};

}  // namespace gateway
