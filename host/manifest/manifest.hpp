// A description of a system, read from a manifest or made by a program.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <plugbay/json.hpp>
#include <string>
#include <vector>

#include "journal/settings.hpp"
#include "kernel/budget.hpp"
#include "kernel/spec.hpp"
#include "manifest/values.hpp"

namespace plugbay::loader {
struct Metadata;
}

namespace plugbay::manifest {

// The keys of an agent in a manifest; a program that embeds the runtime sets them directly.
struct AgentOptions {
  kernel::Kind kind = kernel::Kind::agent;
  std::string config = "{}";  // JSON
  Word role = {};
  std::vector<Word> tags = {};
  std::vector<Word> subscribe = {};
  std::map<std::string, std::vector<Word>> outputs = {};
  std::vector<Word> uses = {};
  std::size_t replicas = 1;
  kernel::MailboxLimits mailbox = {};
  std::optional<std::size_t> max_concurrent_tasks = {};
  std::optional<Duration> timeout = {};
  kernel::RestartPolicy restart = {};
  bool persist = false;
  std::optional<bool> approval = {};  // by default, as its plugin says
  Word description = {};
  std::optional<kernel::ProcessLimits> process = {};  // set for `isolation: process`
};

struct AgentEntry : AgentOptions {
  Word name;
  Word plugin;                                     // empty if it was missing or unreadable
  std::shared_ptr<const plugbay_plugin> built_in;  // in place of a library
  NodePtr yaml_config;                             // becomes JSON once the schema is known
  std::vector<Word> nodes;                         // which take its replicas in turn
  Position config_where;
  bool refuses_process = false;                 // `isolation: none`
  std::optional<kernel::ProcessLimits> limits;  // given without `isolation: process`
  std::map<std::string, Position> port_places;
  // Set by the runtime.
  std::filesystem::path library;
  std::string parent;
  bool autoloaded = false;
  bool stands_in = false;  // for its plugin, in a test
  std::filesystem::path stood_in_for;
  std::shared_ptr<const loader::Metadata> metadata_stood_in_for;
};

struct Send {
  Word to;
  std::string payload;
  Content content = Content::text;
  std::string name;
  std::string metadata;
  Priority priority = Priority::normal;
  Duration timeout = Duration::zero();

  plugbay_outgoing outgoing() const;
};

// What `plugbay dev` builds with.
struct Development {
  std::vector<Word> build;    // a command
  std::vector<Word> sources;  // how the names of the files end that call for a build
};

struct Manifest {
  std::filesystem::path file;  // empty if a program made it
  std::string fingerprint;     // of the file, from just before it was read
  std::vector<std::filesystem::path> plugin_dirs;
  bool autoload = false;
  journal::Settings journal;
  kernel::Budget budget;
  std::vector<AgentEntry> agents;
  std::vector<Word> spare_nodes;
  std::vector<Word> expose;
  std::vector<Send> sends;
  Development development;
  // For the agents that do not set their own.
  std::size_t max_concurrent_tasks = 1;
  Duration timeout = Duration::zero();

  // In the order in which it first names them.
  std::vector<std::string> node_names() const;
};

constexpr std::size_t most_replicas = 100'000;

// Reports what is wrong with the file in itself; runtime/plan.hpp checks it against the plugins.
Manifest read_manifest(const std::filesystem::path& file, Problems& problems);

// Shared with test files. `kind` names the file in errors; its "x-" keys are left out.
NodePtr read_document(const std::filesystem::path& file, std::string_view kind, Problems& problems);
AgentEntry read_agent(const Value& value, kernel::Kind kind);
std::optional<Send> read_send(const Value& value, Problems& problems);
void read_payload(const Value& value, Send& send, Problems& problems);

// One agent's keys, as a plugin gives them. No variable in them is expanded.
AgentEntry read_agent_json(const std::string& name, const JsonObject& keys, Problems& problems);

// .plugbay/STEM beside the manifest, or STEM@NODE.
std::filesystem::path default_state_dir(const std::filesystem::path& file,
                                        const std::string& node = {});

}  // namespace plugbay::manifest
