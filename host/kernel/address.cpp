#include "kernel/address.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernel/message.hpp"
#include "text/text.hpp"

namespace plugbay::kernel {
namespace {

// With a prefix, a replica number and a port, an address still fits in limits::name_bytes.
constexpr std::size_t longest_name = 100;

std::string problem(std::string_view name, std::string_view forbidden) {
  if (name.empty()) return "it is empty";
  if (name.size() > longest_name) return fmt::format("it is longer than {} bytes", longest_name);
  if (text::printable(name) != name) return "it holds a control character or is not UTF-8";
  if (text::trimmed(name) != name) return "it begins or ends with a space";
  const std::size_t at = name.find_first_of(forbidden);
  return at == std::string_view::npos ? "" : "it holds " + text::quoted(name.substr(at, 1));
}

}  // namespace

std::string_view agent_of(std::string_view instance) {
  const std::size_t dot = instance.find_last_not_of("0123456789");
  const bool is_replica = dot != std::string_view::npos && dot + 1 < instance.size() &&
                          instance[dot] == '.' && !instance.starts_with(topic_prefix);
  return is_replica ? instance.substr(0, dot) : instance;
}

std::string with_port(std::string_view target, std::string_view port) {
  std::string address(target);
  if (!port.empty()) address.append(1, '/').append(port);
  return address;
}

std::string agent_name_problem(std::string_view name) {
  if (name == broadcast_address || name == external_sender) return "that name is reserved";
  return problem(name, " :/,\\\"");
}

std::string label_problem(std::string_view role_tag_or_port) {
  return problem(role_tag_or_port, "/");
}

std::string topic_problem(std::string_view topic) {
  if (topic.starts_with(topic_prefix)) return "leave out \"topic:\" here";
  return problem(topic, "");
}

}  // namespace plugbay::kernel
