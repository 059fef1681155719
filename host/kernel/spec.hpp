// What the kernel is told about an instance.
#pragma once

#include <plugbay/abi.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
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

struct RestartPolicy {
  std::size_t max = 5;
  Duration within = std::chrono::seconds(60);
  // Whether it also applies to the first init and start, which otherwise fail the host's start.
  bool covers_start = false;

  bool operator==(const RestartPolicy&) const = default;
};

// What a child process may use. Zero is no limit on memory, and the default on a call.
struct ProcessLimits {
  std::uint64_t memory = 0;
  Duration call = Duration::zero();

  bool operator==(const ProcessLimits&) const = default;
};

// Which of its mail waits until a person has approved it.
struct ApprovalRule {
  bool for_all = false;
  std::vector<std::string> ports;
  bool follows_declared_tools = false;

  bool is_set() const { return for_all || follows_declared_tools || !ports.empty(); }
  bool covers(std::string_view port) const {
    return for_all || std::ranges::find(ports, port) != ports.end();
  }
  bool operator==(const ApprovalRule&) const = default;
};

// Which code it runs.
struct Build {
  std::string plugin;
  std::string version;
  std::string id;  // from the library's bytes
  std::string file;
  std::uint32_t flags = 0;
  bool saves = false;
  bool has_effects = false;
  bool repeatable = false;  // its effects do no harm if they happen twice
  bool is_metered = false;  // calls to it count against their trace's budget
  bool has_independent_tasks = false;
  bool declares_tools = false;
  const void* identity = nullptr;  // the same for every agent that shares this opened library
  // Gives the descriptor to call, which keeps its library open. Throws if it cannot.
  std::function<std::shared_ptr<const plugbay_plugin>()> open;

  // The id as the journal holds it. Zero for an agent that has no library.
  std::uint64_t number() const { return std::strtoull(id.c_str(), nullptr, 16); }
};

// Each output port, and the addresses it leads to.
using Outputs = std::map<std::string, std::vector<std::string>, std::less<>>;

// Shared by all replicas of one agent.
struct Spec {
  std::string name;
  std::string parent;  // the instance that spawned it, if one did
  Kind kind = Kind::agent;
  Build build;
  std::optional<ProcessLimits> process;  // set if it runs in a child process
  std::string config = "{}";
  std::string masked_config = "{}";
  std::string role;
  std::vector<std::string> tags;
  std::string offer = R"({"capabilities":{}})";  // JSON, for describe
  std::vector<std::string> subscribe;
  Outputs outputs;
  std::vector<std::string> uses;
  // Set if the plugin declares its ports; then no others exist.
  std::optional<std::vector<std::string>> input_ports;
  std::optional<std::vector<std::string>> output_ports;
  MailboxLimits mailbox;
  std::size_t max_concurrent_tasks = 1;
  Duration timeout = Duration::zero();
  RestartPolicy restart;
  bool persists = false;
  bool is_placed = false;  // other nodes send to it
  bool is_envoy = false;
  ApprovalRule approval;
  // If set, mail that it refuses never reaches the plugin.
  std::function<Result(const plugbay_message&)> screen;

  bool pulls() const { return (build.flags & PLUGBAY_PULLS) != 0; }
  // Its mail needs nothing but a call of deliver.
  bool is_simple() const { return !pulls() && !is_envoy && !screen && timeout == Duration::zero(); }
  bool blocks() const { return (build.flags & PLUGBAY_BLOCKS) != 0; }
};

using SpecPtr = std::shared_ptr<const Spec>;

}  // namespace plugbay::kernel
