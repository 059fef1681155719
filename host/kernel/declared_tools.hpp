#pragma once

#include <memory>
#include <mutex>
#include <plugbay/json.hpp>
#include <unordered_map>

#include "kernel/spec.hpp"

namespace plugbay::kernel {

class Agent;

// The tools that instances have declared as they ran. Thread-safe.
class DeclaredTools {
 public:
  struct List {
    JsonArray tools;
    std::optional<std::vector<std::string>> ports;
    ApprovalRule approval;
  };

  // Throws if the text is no list of tools.
  void declare(const Agent& agent, std::string_view json);
  void forget(const Agent& agent);
  // Null until it has declared any.
  std::shared_ptr<const List> of(const Agent& agent) const;

 private:
  mutable std::mutex mutex_;
  std::unordered_map<const Agent*, std::shared_ptr<const List>> lists_;
};

}  // namespace plugbay::kernel
