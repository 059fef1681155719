// What the kernel is told about an instance.
#pragma once

#include <plugbay/abi.h>

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <plugbay/payload.hpp>
#include <string>
#include <vector>

#include "kernel/limits.hpp"
#include "kernel/result.hpp"

namespace plugbay::kernel {

enum class Kind { agent, tool, service };
enum class Overflow { block, reject, drop_oldest };

struct MailboxLimits {
  std::size_t capacity = limits::mailbox_messages;
  std::size_t bytes = limits::mailbox_bytes;
  Overflow overflow = Overflow::block;

  bool operator==(const MailboxLimits&) const = default;
};

// Each output port, and the addresses it leads to.
using Outputs = std::map<std::string, std::vector<std::string>, std::less<>>;

// Shared by all replicas of one agent.
struct Spec {
  std::string name;
  Kind kind = Kind::agent;
  std::shared_ptr<const plugbay_plugin> plugin;  // keeps its library open
  std::string config = "{}";
  std::string role;
  std::vector<std::string> tags;
  std::string capabilities = "{}";  // JSON, for describe
  std::vector<std::string> subscribe;
  Outputs outputs;
  // Set if the plugin declares its ports; then no others exist.
  std::optional<std::vector<std::string>> input_ports;
  std::optional<std::vector<std::string>> output_ports;
  MailboxLimits mailbox;
  std::size_t max_concurrent_tasks = 1;
  Duration timeout = Duration::zero();
  // If set, mail that it refuses never reaches the plugin.
  std::function<Result(const plugbay_message&)> screen;
};

}  // namespace plugbay::kernel
