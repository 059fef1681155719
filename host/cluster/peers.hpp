#pragma once

#include <map>
#include <plugbay/json.hpp>

#include "cluster/link.hpp"
#include "cluster/placement.hpp"
#include "kernel/clock.hpp"

namespace plugbay::cluster {

// The other nodes, as their news shows them. Thread-safe.
class Peers {
 public:
  struct View {
    Json news = {};
    bool is_fresh = false;  // it was announced while this host ran
    bool is_present = false;
    bool has_left = false;  // by a stop or its own end, while this host ran
    bool is_lost = false;   // silent for longer than the link's patience
  };

  Peers(Link& link, const Placement& placement);

  // False if any could not be read.
  bool read_news();
  View view(const std::string& node) const;

  // Throws that node's error, or Status::unreachable.
  Json call(const std::string& node, std::string_view operation, JsonObject arguments,
            Duration timeout);
  void give_up_calls() { is_closing_ = true; }

 private:
  bool read_news_of(const std::string& node);

  struct Record {
    std::mutex reading;
    bool is_read = false;
    std::string text;
    View view;
    kernel::Time heard = kernel::Clock::now();
  };

  Link& link_;
  std::atomic<bool> is_closing_ = false;
  mutable std::mutex mutex_;
  std::map<std::string, Record> records_;
};

}  // namespace plugbay::cluster
