#include "cli/command.hpp"
#include "cli/output.hpp"
#include "control/client.hpp"

namespace plugbay::cli {
namespace {

std::string cell(const Json& value) {
  if (value.is_null()) return "-";
  if (value.is_bool()) return value.get_bool() ? "yes" : "no";
  return value.is_string() ? std::string(value.get_string()) : to_text(value);
}

class Ps final : public Command {
 public:
  Help help() const override {
    return {"ps", "List a running host's agents", {"plugbay ps", "plugbay ps --json -f team.yaml"}};
  }

  void declare(Syntax& syntax) override {
    syntax.flag("--json", json_, "Print a JSON array, with each agent's stats");
  }

  Exit run() override {
    const Json agents =
        parse_json(control::Client(target.state_dir()).call("status").body, 2 * max_json_depth);
    if (json_) {
      print_json(agents);
      return Exit::done;
    }
    std::vector<std::vector<std::string>> rows{{"NAME", "PLUGIN", "VERSION", "BUILD", "ROLE",
                                                "STATE", "HEALTHY", "QUEUED", "HANDLED", "DEAD",
                                                "RESTARTS", ""}};
    const bool has_nodes = !agents.as_array().empty() && agents.at(0).as_object().contains("node");
    if (has_nodes) rows[0].insert(rows[0].begin(), "NODE");
    for (const Json& agent : agents.as_array()) {
      auto& row = rows.emplace_back();
      if (has_nodes) row.push_back(cell(agent.at("node")));
      for (const char* key : {"name", "plugin", "version", "build", "role", "state", "healthy",
                              "queued", "handled", "dead_letters", "restarts"}) {
        row.push_back(cell(agent.at(key)));
      }
      const Json& remark = agent.at(agent.at("reason").is_null() ? "probation" : "reason");
      if (!remark.is_null()) row.push_back(cell(remark));
    }
    print_table(rows);
    return Exit::done;
  }

 private:
  bool json_ = false;
};

}  // namespace

CommandPtr ps_command() {
  return std::make_unique<Ps>();
}

}  // namespace plugbay::cli
