// Describes a system from code, from a manifest, or both. See docs/embedding.md.
#pragma once

#include <filesystem>
#include <memory>
#include <plugbay/plugin.hpp>
#include <string>
#include <type_traits>

#include "kernel/reporter.hpp"
#include "manifest/manifest.hpp"
#include "runtime/runtime.hpp"

namespace plugbay {

using kernel::Level;
using manifest::AgentOptions;

class Builder {
 public:
  // Its journal is in memory, until it is given a state folder.
  Builder();
  // Starts from a manifest, with its journal setting and its state folder.
  explicit Builder(const std::filesystem::path& manifest_file);

  // An agent of a type that PLUGBAY_AGENT would take.
  template <class Agent>
  Builder& agent(const std::string& name, AgentOptions options = {}) {
    return agent(name, detail::DefaultFactory<Agent>(), std::move(options));
  }
  // `make` returns a new agent for each replica.
  template <std::invocable Factory>
  Builder& agent(const std::string& name, Factory make, AgentOptions options = {}) {
    using Definition = detail::Definition<std::invoke_result_t<Factory>, Factory>;
    return agent(name, std::make_shared<const Definition>(name, "built-in", std::move(make)),
                 std::move(options));
  }
  Builder& agent(const std::string& name, std::shared_ptr<const plugbay_plugin> descriptor,
                 AgentOptions options = {});
  // An agent from a library, by name or path as in a manifest.
  Builder& plugin(const std::string& name, const std::string& plugin, AgentOptions options = {});
  Builder& plugin_dir(std::filesystem::path folder);
  // Queued before anything starts.
  Builder& send(const std::string& to, const Payload& payload, const Options& options = {});

  // By default, one for each core.
  Builder& threads(std::size_t count);
  // For the agents that do not set their own.
  Builder& max_concurrent_tasks(std::size_t count);
  Builder& timeout(Duration limit);

  // Runs only that part of the manifest. `link` is the plugin to add, unless it has one of that
  // name.
  Builder& node(std::string name, const std::string& link = "nats");
  Builder& state_dir(std::filesystem::path folder);
  // By default, an unfinished run in the state folder is resumed. With either of these it is not,
  // and what it left becomes dead letters. A fresh run also drops the state of agents that persist.
  Builder& new_job(bool is_new = true);
  Builder& fresh(bool is_fresh = true);
  Builder& journal(journal::Settings settings);
  // The plugbay program, which runs child processes. By default it is sought on the PATH.
  Builder& helper(std::filesystem::path program);
  // By default, all but debug lines go to standard error.
  Builder& log(kernel::LogSink sink);

  // Checks everything and opens the plugins, but starts nothing. Throws every mistake at once.
  Runtime build() const;

 private:
  manifest::AgentEntry& add(const std::string& name, AgentOptions options);

  manifest::Problems problems_;
  manifest::Manifest manifest_;
  std::optional<journal::Settings> journal_;
  std::filesystem::path state_dir_;
  std::filesystem::path helper_ = "plugbay";
  std::string node_;
  std::size_t threads_ = 0;
  bool is_new_job_ = false;
  bool is_fresh_ = false;
  kernel::LogSink log_;
};

// Writes the lines of at least this level to standard error.
kernel::LogSink standard_error_log(Level least = Level::info);

}  // namespace plugbay
