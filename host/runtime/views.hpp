// What a Runtime tells about itself.
#pragma once

#include <cstdint>
#include <plugbay/id.hpp>
#include <plugbay/json.hpp>
#include <string>
#include <vector>

#include "kernel/report.hpp"
#include "kernel/spec.hpp"

namespace plugbay {

// How an instance is set up. Secrets in its config are masked.
struct AgentInfo {
  Id id;
  std::string name;
  std::string plugin;
  std::string version;
  std::string role;
  JsonObject capabilities;
  JsonObject config;
  std::vector<std::string> input_ports;
  kernel::Outputs outputs;  // every declared or wired port
  kernel::MailboxLimits mailbox;
  std::size_t max_concurrent_tasks = 1;
  Duration timeout = Duration::zero();
};

// How an instance is doing.
struct AgentStatus : kernel::Report {
  std::string name;
  std::string plugin;
  std::string version;
  std::string role;
  bool isolated = false;
  std::string probation;
  std::string build;  // the same for the same library bytes
  bool is_envoy = false;
  std::string node = {};
  JsonObject remote = {};  // for one that runs on another node, in place of the rest

  // The object that `plugbay ps --json` prints.
  JsonObject to_json() const;
};

struct Outcome {
  std::vector<std::string> problems;
  std::uint64_t dead_letters = 0;
  std::uint64_t set_aside = 0;  // messages that the next run goes on with
  // A stuck plugin still has a thread, so the runtime cannot be freed.
  bool left_threads = false;

  bool ok() const { return problems.empty(); }
};

struct ChangeOptions {
  // For each wait: a trial of a build, the tasks in flight, the start of an agent, a drain.
  Duration timeout = std::chrono::seconds(10);
  bool discard_state = false;
  bool dry_run = false;
  // For a reload: first replay recent traffic against the new build. Differences refuse it with
  // Status::cancelled, unless they are accepted.
  bool rehearse = false;
  bool accept_differences = false;
  std::string rehearsed_build = {};  // if set, the differences are accepted only for this build
  Duration probation = Duration::zero();  // roll back if the new build fails within this time
};

struct ChangeReport {
  // "+" for an added agent, "-" for a removed one, "~" for a changed one, and "!" for a warning.
  std::vector<std::string> lines;
  Duration held = Duration::zero();  // how long mail waited for the swap
};

struct RetryCount {
  std::uint64_t sent = 0;
  std::uint64_t left = 0;
  std::string why_left;  // the first reason
  std::uint64_t passed_over = 0;

  std::string text() const;
};

}  // namespace plugbay
