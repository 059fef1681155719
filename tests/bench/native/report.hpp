// The line of JSON that the harness reads from a run.
#pragma once

#include <cstdint>
#include <cstdio>
#include <set>
#include <string>
#include <vector>

#include "native/clock.hpp"

namespace bench {

// What one receiver has seen.
struct Tally {
  std::uint64_t received = 0;
  std::uint64_t sum = 0;
  // Of its first large payload. It keeps that alive, so that no copy can reuse the address.
  std::uint64_t address = 0;

  void add(std::uint64_t value) {
    ++received;
    sum += value;
  }
};

// Its clock runs from its construction until it is printed.
class Report {
 public:
  void add(const Tally& tally) {
    received_ += tally.received;
    sum_ += tally.sum;
    addresses_.insert(tally.address);
  }

  void print(const std::vector<std::int64_t>& latencies_ns = {}) const {
    std::string line = "{\"elapsed_ns\": " + std::to_string(now_ns() - start_ns_);
    line += ", \"received\": " + std::to_string(received_) + ", \"sum\": " + std::to_string(sum_);
    line += ", \"copies\": " + std::to_string(addresses_.size()) + ", \"latencies_ns\": [";
    for (const std::int64_t latency : latencies_ns) line += std::to_string(latency) + ",";
    if (line.back() == ',') line.pop_back();
    std::printf("%s]}\n", line.c_str());
    std::fflush(stdout);
  }

 private:
  std::int64_t start_ns_ = now_ns();
  std::uint64_t received_ = 0;
  std::uint64_t sum_ = 0;
  std::set<std::uint64_t> addresses_;
};

}  // namespace bench
