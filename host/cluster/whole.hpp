// Lets the commands and gateways of any node see and steer the whole system. On a host that is no
// node, or while it answers another, nothing here reaches out.
#pragma once

#include "runtime/system.hpp"

namespace plugbay::cluster {

// The result of one of the door's operations on each other node that answers.
std::map<std::string, Json> ask_others(const runtime::System& system, std::string_view operation,
                                       const JsonObject& arguments = {});
// The same, on the node of the agent that an envoy stands for. Failures are thrown.
Json ask_node_of(const runtime::System& system, const kernel::Agent& envoy,
                 std::string_view operation, JsonObject arguments);

// Puts the figures from their nodes in place of the envoys'.
void complete_status(const runtime::System& system, std::vector<AgentStatus>& all);
void add_approvals(const runtime::System& system, std::vector<Approval>& all);
JsonArray messages_to_approve(const Runtime& host);

struct Delegation {
  std::vector<kernel::Agent*> own;
  std::size_t tasks = 0;  // that were interrupted
  std::vector<std::string> lines = {};
};
// Has their nodes apply a command to the instances at the address that run elsewhere.
Delegation delegate(const runtime::System& system, std::string_view verb, std::string_view address,
                    const ChangeOptions& options);
JsonObject obey_command(Runtime& host, const Json& command);

}  // namespace plugbay::cluster
