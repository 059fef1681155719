#include "manifest/manifest.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "platform/files.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay::manifest {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_count = 100'000'000;

// A key's reader that stores what a member of Value gives, if it gives anything.
template <class Target, class Read>
auto into(Target& target, const Read& read) {
  return [&target, read](const Value& value) {
    auto got = std::invoke(read, value);
    if constexpr (std::same_as<Target, decltype(got)>) {
      target = got;
    } else if (got) {
      target = static_cast<Target>(std::move(*got));
    }
  };
}

auto list_into(std::vector<Word>& target) {
  return [&target](const Value& value) { target = value.words(); };
}

auto up_to(std::size_t most) {
  return [most](const Value& value) { return value.count(1, most); };
}

auto one_of(std::vector<std::string> choices) {
  return [choices = std::move(choices)](const Value& value) { return value.choice(choices); };
}

// A node's name is part of a folder's.
std::vector<Word> node_names_in(const Value& value) {
  constexpr std::size_t longest = 64;
  std::vector<Word> names = value.words();
  for (const Word& name : names) {
    const auto is_plain = [](unsigned char c) {
      return (c < 0x80 && std::isalnum(c) != 0) || c == '-' || c == '_' || c == '.';
    };
    if (name.text.empty() || name.text.size() > longest ||
        !std::ranges::all_of(name.text, is_plain))
      value.complain("a node's name has 1 to 64 letters, digits, dots, dashes or underscores");
  }
  return names;
}

// It is likelier a slip than two nodes, one of which nobody would run.
void check_case_of_nodes(const Manifest& manifest, Problems& problems) {
  std::map<std::string, std::string> spellings;
  const auto check = [&](const std::vector<Word>& names) {
    for (const Word& name : names) {
      const std::string& first =
          spellings.emplace(boost::to_lower_copy(name.text), name.text).first->second;
      if (first != name.text)
        problems.add(name.where,
                     fmt::format("the node \"{}\" differs from \"{}\" only in letter case",
                                 name.text, first));
    }
  };
  for (const AgentEntry& agent : manifest.agents) check(agent.nodes);
  check(manifest.spare_nodes);
}

void read_mailbox(const Value& value, kernel::MailboxLimits& mailbox) {
  value.read_keys(
      "mailbox",
      {
          {"capacity", into(mailbox.capacity, up_to(largest_count))},
          {"bytes", into(mailbox.bytes, &Value::size)},
          {"overflow", into(mailbox.overflow, one_of({"block", "reject", "drop_oldest"}))},
      });
}

void read_restart(const Value& value, kernel::RestartPolicy& restart) {
  value.read_keys(
      "restart",
      {
          {"max", into(restart.max, [](const Value& max) { return max.count(0, largest_count); })},
          {"within", into(restart.within, &Value::duration)},
      });
  restart.covers_start = restart.max > 0;
}

kernel::ProcessLimits read_limits(const Value& value) {
  kernel::ProcessLimits limits;
  value.read_keys("limits", {{"memory", into(limits.memory, &Value::size)},
                             {"call", into(limits.call, &Value::duration)}});
  return limits;
}

std::optional<bool> is_required(const Value& value) {
  const std::optional<std::size_t> choice = value.choice({"none", "required"});
  return choice ? std::optional(choice == 1U) : std::nullopt;
}

void read_budget(const Value& value, kernel::Budget& budget) {
  value.read_keys("budget", {{"calls", into(budget.calls, up_to(SIZE_MAX / 2))},
                             {"tokens", into(budget.tokens, up_to(SIZE_MAX / 2))},
                             {"time", into(budget.time, &Value::duration)}});
}

void read_outputs(const Value& value, AgentEntry& agent) {
  if (value.node().kind == Node::Kind::scalar || value.node().kind == Node::Kind::list) {
    return value.complain("name the port too, as in {out: print}");
  }
  value.each_entry([&agent](const Value& port) {
    agent.outputs[port.key()] = port.words();
    agent.port_places[port.key()] = port.where();
  });
}

void read_config(const Value& value, AgentEntry& agent) {
  value.each_entry([](const Value&) {});
  if (value.node().kind == Node::Kind::map) agent.yaml_config = value.shared_node();
  agent.config_where = value.where();
}

void read_sends(const Value& value, Manifest& manifest, Problems& problems) {
  value.each_item([&](const Value& item) {
    if (auto send = read_send(item, problems)) manifest.sends.push_back(std::move(*send));
  });
}

void read_journal(const Value& value, journal::Settings& journal) {
  std::optional<std::uint64_t> keep;
  value.read_keys("journal", {
                                 {"store", into(journal.on_disk, one_of({"memory", "disk"}))},
                                 {"keep",
                                  [&keep](const Value& size) {
                                    keep = size.size();
                                    if (keep && *keep < journal::smallest_keep) {
                                      size.complain("it must be at least " +
                                                    text::size_text(journal::smallest_keep));
                                    }
                                  }},
                             });
  journal.keep = keep.value_or(journal.on_disk ? journal.keep : journal::in_memory.keep);
}

void read_development(const Value& value, Development& development) {
  value.read_keys("dev", {{"build", list_into(development.build)},
                          {"sources", list_into(development.sources)}});
  if (development.build.empty() || development.sources.empty()) {
    value.complain("it needs both keys, as in {build: [make, all], sources: [.c, Makefile]}");
  } else if (development.build.size() == 1 &&
             development.build.front().text.find(' ') != std::string::npos) {
    value.complain("no shell reads `build`, so list its words, as in [make, all]");
  }
}

void read_plugin_dirs(const Value& value, Manifest& manifest) {
  manifest.plugin_dirs.clear();
  for (const Word& folder : value.words()) {
    manifest.plugin_dirs.push_back((manifest.file.parent_path() / folder.text).lexically_normal());
  }
}

}  // namespace

AgentEntry read_agent(const Value& value, kernel::Kind kind) {
  AgentEntry agent;
  agent.kind = kind;
  agent.name = Word(value.key(), value.where());
  agent.config_where = value.where();
  bool names_plugin = false;
  std::optional<std::size_t> isolation;
  if (value.node().kind == Node::Kind::scalar && value.node().text.find(':') == std::string::npos) {
    value.complain(fmt::format("name its plugin like this: {{plugin: {}}}", value.node().text));
    return agent;
  }
  value.read_keys(
      "agent " + text::quoted(value.key()),
      {
          {"plugin",
           [&](const Value& plugin) {
             names_plugin = true;
             const std::optional<Word> name = plugin.word();
             if (name && name->text.empty()) plugin.complain("the name is empty");
             agent.plugin = name.value_or(Word());
           }},
          {"config", [&](const Value& config) { read_config(config, agent); }},
          {"role", into(agent.role, &Value::word)},
          {"tags", list_into(agent.tags)},
          {"subscribe", list_into(agent.subscribe)},
          {"outputs", [&](const Value& outputs) { read_outputs(outputs, agent); }},
          {"uses", list_into(agent.uses)},
          {"replicas", into(agent.replicas, up_to(most_replicas))},
          {"mailbox", [&](const Value& mailbox) { read_mailbox(mailbox, agent.mailbox); }},
          {"max_concurrent_tasks", into(agent.max_concurrent_tasks, up_to(largest_count))},
          {"timeout", into(agent.timeout, &Value::duration)},
          {"restart", [&](const Value& restart) { read_restart(restart, agent.restart); }},
          {"isolation", into(isolation, one_of({"none", "process"}))},
          {"limits", [&](const Value& limits) { agent.limits = read_limits(limits); }},
          {"persist", into(agent.persist, &Value::flag)},
          {"approval", into(agent.approval, is_required)},
          {"description", into(agent.description, &Value::word)},
          {"node", [&](const Value& nodes) { agent.nodes = node_names_in(nodes); }},
      });
  if (agent.nodes.size() > agent.replicas)
    value.complain(fmt::format("it is on {0} nodes, so it needs at least `replicas: {0}`",
                               agent.nodes.size()));
  agent.refuses_process = isolation == 0U;
  if (isolation == 1U)
    agent.process = std::exchange(agent.limits, std::nullopt).value_or(kernel::ProcessLimits());
  const bool is_mapping =
      value.node().kind == Node::Kind::map || value.node().kind == Node::Kind::null;
  if (!names_plugin && is_mapping) value.complain("it needs a \"plugin\" key");
  return agent;
}

AgentEntry read_agent_json(const std::string& name, const JsonObject& keys, Problems& problems) {
  // The text may be a model's, which must not be able to read the environment.
  const std::string literal = boost::replace_all_copy(to_text(keys), "${", "$${");
  const Entry entry{name, {}, parse_yaml(literal, problems)};
  return read_agent(Value(entry, problems), kernel::Kind::agent);
}

Manifest read_manifest(const fs::path& file, Problems& problems) {
  std::string fingerprint = platform::fingerprint(file);
  const NodePtr root = read_document(file, "manifest", problems);
  Manifest manifest;
  manifest.file = file;
  manifest.fingerprint = std::move(fingerprint);
  manifest.plugin_dirs = {file.parent_path() / "plugins"};
  const auto agents_of = [&manifest](kernel::Kind kind) {
    return [&manifest, kind](const Value& section) {
      section.each_entry(
          [&](const Value& agent) { manifest.agents.push_back(read_agent(agent, kind)); });
    };
  };
  const Entry whole{"the manifest", std::max(root->where, {1, 1}), root};
  Value(whole, problems)
      .read_keys(
          whole.key,
          {
              {"plugin_dirs", [&](const Value& folders) { read_plugin_dirs(folders, manifest); }},
              {"autoload", into(manifest.autoload, &Value::flag)},
              {"journal", [&](const Value& journal) { read_journal(journal, manifest.journal); }},
              {"budget", [&](const Value& budget) { read_budget(budget, manifest.budget); }},
              {"agents", agents_of(kernel::Kind::agent)},
              {"tools", agents_of(kernel::Kind::tool)},
              {"services", agents_of(kernel::Kind::service)},
              {"dev", [&](const Value& dev) { read_development(dev, manifest.development); }},
              {"nodes", [&](const Value& nodes) { manifest.spare_nodes = node_names_in(nodes); }},
              {"expose", list_into(manifest.expose)},
              {"send", [&](const Value& sends) { read_sends(sends, manifest, problems); }},
          });
  check_case_of_nodes(manifest, problems);
  if (manifest.agents.empty() && !manifest.autoload) {
    problems.throw_if_any();
    problems.fail(whole.where, "the manifest has no agents, tools or services");
  }
  return manifest;
}

std::vector<std::string> Manifest::node_names() const {
  std::vector<std::string> names;
  const auto add = [&names](const std::vector<Word>& words) {
    for (const Word& word : words) {
      if (std::ranges::find(names, word.text) == names.end()) names.push_back(word.text);
    }
  };
  for (const AgentEntry& agent : agents) add(agent.nodes);
  add(spare_nodes);
  return names;
}

fs::path default_state_dir(const fs::path& file, const std::string& node) {
  return (file.parent_path() / ".plugbay" / file.stem()) += node.empty() ? "" : "@" + node;
}

}  // namespace plugbay::manifest
