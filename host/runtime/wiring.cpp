#include "runtime/wiring.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "kernel/bus.hpp"
#include "runtime/order.hpp"
#include "text/text.hpp"

namespace plugbay::runtime {
namespace {

using manifest::AgentEntry;
using manifest::Word;

constexpr std::size_t most_instances = 1'000'000;

class Checker {
 public:
  Checker(const manifest::Manifest& manifest, const std::vector<Known>& known,
          manifest::Problems& problems)
      : manifest_(manifest), agents_(manifest.agents), known_(known), problems_(problems) {
    for (const Known& each : known) plugins_.push_back(each.metadata);
  }

  void check() {
    for (std::size_t i = 0; i < agents_.size(); ++i) enrol(i);
    Edges uses(agents_.size());
    for (std::size_t i = 0; i < agents_.size(); ++i) {
      check_outputs(i);
      for (const Word& used : agents_[i].uses) {
        if (const auto index = find_named(used, "uses")) uses[i].push_back(*index);
      }
      if (uses[i].size() == agents_[i].uses.size()) check_needs(i, uses[i]);
      for (const Word& address : known_[i].addresses) {
        check_address(address);
        const std::string_view target = kernel::Address(address.text).target;
        if (const auto found = addresses_.find(target);
            found != addresses_.end() && target.find(':') == std::string_view::npos)
          uses[i].push_back(found->second);
      }
    }
    check_circles(uses);
    for (const Word& exposed : manifest_.expose) find_named(exposed, "expose");
    for (const manifest::Send& send : manifest_.sends) {
      check_address(send.to);
      const kernel::Result content = kernel::Bus::check_content(send.outgoing());
      if (!content.ok()) problems_.add(send.to.where, content.reason);
    }
  }

 private:
  void check_name(const Word& name, std::string_view what, const std::string& problem) {
    if (problem.empty()) return;
    problems_.add(name.where,
                  fmt::format("{} cannot name {}: {}", text::quoted(name.text), what, problem));
  }

  void claim(const std::string& name, std::size_t index) {
    const auto [owner, is_new] = addresses_.emplace(name, index);
    if (is_new) return;
    const int line = agents_[owner->second].name.where.line;
    problems_.add(agents_[index].name.where,
                  fmt::format("the name {} is taken already{}", text::quoted(name),
                              line > 0 ? fmt::format(", on line {}", line) : ""));
  }

  void enrol(std::size_t index) {
    const AgentEntry& agent = agents_[index];
    check_name(agent.name, "an agent", kernel::agent_name_problem(agent.name.text));
    instances_ += agent.replicas;
    if (instances_ > most_instances) {
      problems_.fail(agent.name.where,
                     fmt::format("this is past the limit of {} instances", most_instances));
    }
    if (agent.replicas == 0 || agent.mailbox.capacity == 0 || agent.mailbox.bytes == 0 ||
        agent.max_concurrent_tasks.value_or(manifest_.max_concurrent_tasks) == 0) {
      problems_.add(agent.name.where, "the replicas, mailbox and max_concurrent_tasks of " +
                                          text::quoted(agent.name.text) + " must be at least 1");
    }
    claim(agent.name.text, index);
    for (std::size_t i = 1; agent.replicas > 1 && i <= agent.replicas; ++i) {
      claim(fmt::format("{}.{}", agent.name.text, i), index);
    }
    std::string role = agent.role.text;
    if (!role.empty()) check_name(agent.role, "a role", kernel::label_problem(role));
    for (const Word& tag : agent.tags) {
      check_name(tag, "a tag", kernel::label_problem(tag.text));
      addresses_.emplace(std::string(kernel::tag_prefix) + tag.text, index);
    }
    for (const Word& topic : agent.subscribe)
      check_name(topic, "a topic", kernel::topic_problem(topic.text));
    if (plugins_[index]) {
      const loader::Metadata& metadata = *plugins_[index];
      if (role.empty()) role = metadata.role;
      for (const std::string& tag : metadata.tags)
        addresses_.emplace(std::string(kernel::tag_prefix) + tag, index);
    } else {
      capabilities_known_ = false;
    }
    if (!role.empty()) addresses_.emplace(std::string(kernel::role_prefix) + role, index);
  }

  void report_unknown(const Word& word, std::string_view target, std::string_view context) {
    std::vector<std::string> known;
    known.reserve(addresses_.size() + 2);
    for (const auto& [address, index] : addresses_) known.push_back(address);
    known.emplace_back(kernel::broadcast_address);
    const std::string topic =
        std::string(kernel::topic_prefix).append(target.substr(target.find(':') + 1));
    if (target.find(':') != std::string_view::npos) known.push_back(topic);
    problems_.add(word.where, fmt::format("{}there is no agent {}{}", context, text::quoted(target),
                                          text::suggestion(target, known)));
  }

  std::optional<std::size_t> find_named(const Word& name, std::string_view key) {
    const auto found = addresses_.find(name.text);
    if (name.text.find(':') != std::string::npos) {
      problems_.add(name.where,
                    fmt::format("{}: give an agent's name, not {}", key, text::quoted(name.text)));
    } else if (found == addresses_.end()) {
      report_unknown(name, name.text, std::string(key) + ": ");
    } else {
      return found->second;
    }
    return std::nullopt;
  }

  void check_port(const Word& where, std::size_t index, std::string_view direction,
                  std::string_view port, const std::optional<std::vector<std::string>>& declared) {
    if (!declared || std::ranges::find(*declared, port) != declared->end()) return;
    std::string hint = text::suggestion(port, *declared);
    if (hint.empty())
      hint = declared->empty() ? "; it has none"
                               : fmt::format("; it has {}", fmt::join(*declared, ", "));
    problems_.add(where.where, fmt::format("agent {} has no {} port {}{}",
                                           text::quoted(agents_[index].name.text), direction,
                                           text::quoted(port), hint));
  }

  void check_address(const Word& word) {
    const kernel::Address address(word.text);
    if (address.is_topic()) {
      // It may have no subscriber yet: agents can join at run time.
      const std::string_view topic = address.target.substr(kernel::topic_prefix.size());
      return check_name({std::string(topic), word.where}, "a topic", kernel::topic_problem(topic));
    }
    if (address.target == kernel::broadcast_address) return;
    const auto found = addresses_.find(address.target);
    if (found == addresses_.end()) {
      const bool by_capability = address.target.starts_with(kernel::role_prefix) ||
                                 address.target.starts_with(kernel::tag_prefix);
      if (capabilities_known_ || !by_capability) report_unknown(word, address.target, "");
    } else if (!address.port.empty() && plugins_[found->second]) {
      check_port(word, found->second, "input", address.port, plugins_[found->second]->input_ports);
    }
  }

  void check_outputs(std::size_t index) {
    const AgentEntry& agent = agents_[index];
    for (const auto& [port, addresses] : agent.outputs) {
      const auto place = agent.port_places.find(port);
      const Word name(port,
                      place == agent.port_places.end() ? manifest::Position() : place->second);
      check_name(name, "a port", kernel::label_problem(port));
      if (plugins_[index]) check_port(name, index, "output", port, plugins_[index]->output_ports);
      for (const Word& address : addresses) check_address(address);
    }
  }

  // A role of the protocol's name will do, for a plugin that declares no protocols.
  bool may_speak(std::size_t index, const std::string& protocol) const {
    const AgentEntry& agent = agents_[index];
    const loader::Metadata* const plugin = plugins_[index];
    if (plugin == nullptr || agent.stands_in) return true;
    return std::ranges::find(plugin->protocols, protocol) != plugin->protocols.end() ||
           (agent.role.text.empty() ? plugin->role : agent.role.text) ==
               protocol.substr(0, protocol.find('/'));
  }

  void check_needs(std::size_t index, const std::vector<std::size_t>& used) {
    if (plugins_[index] == nullptr) return;
    for (const std::string& protocol : plugins_[index]->needs) {
      if (std::ranges::any_of(used, [&](std::size_t each) { return may_speak(each, protocol); }))
        continue;
      problems_.add(agents_[index].name.where,
                    fmt::format("{} needs a {} among those that it `uses`",
                                text::quoted(agents_[index].name.text),
                                text::printable(protocol.substr(0, protocol.find('/')))));
    }
  }

  void check_circles(const Edges& uses) {
    const std::vector<std::size_t> circle = find_circle(uses);
    if (circle.empty()) return;
    std::vector<std::string_view> names;
    names.reserve(circle.size());
    for (const std::size_t index : circle) names.emplace_back(agents_[index].name.text);
    const AgentEntry& first = agents_[circle.front()];
    problems_.add(first.uses.empty() ? first.config_where : first.uses.front().where,
                  "uses goes in a circle, so none of these could start first: " +
                      text::shortened(fmt::format("{}", fmt::join(names, " -> ")), 400));
  }

  const manifest::Manifest& manifest_;
  const std::vector<AgentEntry>& agents_;
  const std::vector<Known>& known_;
  std::vector<const loader::Metadata*> plugins_;
  manifest::Problems& problems_;
  std::map<std::string, std::size_t, std::less<>> addresses_;
  std::size_t instances_ = 0;
  bool capabilities_known_ = true;
};

}  // namespace

void check_wiring(const manifest::Manifest& manifest, const std::vector<Known>& known,
                  manifest::Problems& problems) {
  Checker(manifest, known, problems).check();
}

}  // namespace plugbay::runtime
