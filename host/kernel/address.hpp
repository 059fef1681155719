// The forms of an address, and of the names in one.
#pragma once

#include <string>
#include <string_view>

namespace plugbay::kernel {

constexpr std::string_view topic_prefix = "topic:";
constexpr std::string_view role_prefix = "role:";
constexpr std::string_view tag_prefix = "tag:";
constexpr std::string_view broadcast_address = "broadcast";

struct Address {
  std::string_view target;
  std::string_view port;  // after a slash; a topic has none, so its name may hold slashes

  explicit Address(std::string_view text) : target(text) {
    const std::size_t slash = is_topic() ? std::string_view::npos : text.find('/');
    if (slash == std::string_view::npos) return;
    target = text.substr(0, slash);
    port = text.substr(slash + 1);
  }

  bool is_topic() const { return target.starts_with(topic_prefix); }
  bool reaches_all() const { return is_topic() || target == broadcast_address; }
};

// "worker" for the replica "worker.2", and any other name or address as it is.
std::string_view agent_of(std::string_view instance);

inline bool is_instance_of(std::string_view instance, std::string_view name) {
  return instance == name || agent_of(instance) == name;
}

// Stands between an owner's name and the number of a child that was given no name.
constexpr std::string_view child_mark = ".child-";

// "agent/port", or the target alone if there is no port.
std::string with_port(std::string_view target, std::string_view port);

// Each says what is wrong with the name, or returns nothing.
std::string agent_name_problem(std::string_view name);
std::string label_problem(std::string_view role_tag_or_port);
std::string topic_problem(std::string_view topic);

}  // namespace plugbay::kernel
