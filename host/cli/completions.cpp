#include <algorithm>
#include <plugbay/json.hpp>
#include <set>
#include <span>

#include "cli/command.hpp"
#include "cli/reference.hpp"
#include "control/client.hpp"
#include "kernel/address.hpp"

namespace plugbay::cli {
namespace {

// Where the words before the cursor have led.
struct Position {
  const Parameter* expected = nullptr;
  bool takes_option = true;
  Target target;
};

class Offers {
 public:
  explicit Offers(std::string start) : start_(std::move(start)) {}

  void add(const std::string& word, const std::string& description = "") {
    if (word.starts_with(start_))
      lines_ += word + (description.empty() ? "" : "\t" + description) + "\n";
  }
  const std::string& lines() const { return lines_; }

 private:
  std::string start_;
  std::string lines_ = "words\n";
};

// --name=value becomes two words.
std::vector<std::string> with_values_apart(const std::vector<std::string>& typed) {
  std::vector<std::string> words;
  for (const std::string& word : typed) {
    const std::size_t equals = word.starts_with("--") ? word.find('=') : std::string::npos;
    words.push_back(word.substr(0, equals));
    if (equals != std::string::npos) words.push_back(word.substr(equals + 1));
  }
  return words;
}

const Parameter* option_with_value(const Usage& command, const std::string& name) {
  for (const Parameter& option : command.options) {
    if (!option.placeholder.empty() && std::ranges::count(option.names, name) > 0) return &option;
  }
  return nullptr;
}

Position position_after(const Usage& command, std::span<const std::string> words) {
  Position position;
  auto argument = command.arguments.begin();
  const Parameter* open_option = nullptr;
  for (const std::string& word : words) {
    const Parameter* given = std::exchange(open_option, nullptr);
    if (given == nullptr && word.starts_with('-') && word != "-") {
      open_option = option_with_value(command, word);
    } else if (given == nullptr && argument != command.arguments.end()) {
      given = &*argument;
      if (!argument->is_list) ++argument;
    }
    if (given == nullptr) continue;
    if (given->placeholder == "MANIFEST") position.target.manifest = word;
    if (given->placeholder == "DIR") position.target.state_dir_option = word;
  }
  position.takes_option = open_option == nullptr;
  position.expected = open_option;
  if (open_option == nullptr && argument != command.arguments.end()) position.expected = &*argument;
  return position;
}

bool names_agent(const Parameter& parameter) {
  return parameter.placeholder == "TO" || parameter.placeholder == "TOOL" ||
         (parameter.placeholder == "NAME" && parameter.help.find("agent") != std::string::npos);
}

std::set<std::string> running_agents(const Target& target) try {
  const Json agents =
      parse_json(control::Client(target.state_dir()).call("status").body, 2 * max_json_depth);
  std::set<std::string> names;
  for (const Json& agent : agents.as_array()) {
    const std::string_view name = agent.at("name").as_string();
    names.emplace(name);
    names.emplace(kernel::agent_of(name));
  }
  return names;
} catch (const std::exception&) {
  return {};  // no host is running, which is no error at a prompt
}

}  // namespace

std::string completions(const Reference& reference, const std::vector<std::string>& typed) {
  const std::vector<std::string> words = with_values_apart(typed);
  const std::string start = words.empty() ? "" : words.back();
  Offers offers(start);
  const auto options_of = [&offers](const Usage& usage) {
    for (const Parameter& option : usage.options) {
      for (const std::string& name : option.names) offers.add(name, option.help);
    }
    return offers.lines();
  };
  if (words.size() <= 1) {
    if (start.starts_with('-')) return options_of(reference.program);
    for (const Usage& command : reference.commands) offers.add(command.name, command.summary);
    return offers.lines();
  }

  const auto command = std::ranges::find(reference.commands, words.front(), &Usage::name);
  if (command == reference.commands.end()) return offers.lines();
  const Position position = position_after(*command, std::span(words).subspan(1, words.size() - 2));
  if (position.expected == nullptr || (position.takes_option && start.starts_with('-')))
    return options_of(*command);

  const std::string& placeholder = position.expected->placeholder;
  if (placeholder == "MANIFEST" || placeholder == "FILE" || placeholder == "PATH") return "files\n";
  if (placeholder == "DIR") return "folders\n";
  for (const std::string& choice : position.expected->choices) offers.add(choice);
  if (names_agent(*position.expected)) {
    for (const std::string& name : running_agents(position.target)) offers.add(name);
  }
  return offers.lines();
}

}  // namespace plugbay::cli
