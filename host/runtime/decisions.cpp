// What people decide about a running system: approvals, and the end of a trace.
#include <algorithm>

#include "cluster/cluster.hpp"
#include "cluster/whole.hpp"
#include "kernel/host_api.hpp"
#include "runtime/system.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay {
namespace {

void decide(runtime::System& system, const Approval& approval, const kernel::Result& verdict,
            std::string_view reason = {}) {
  if (!approval.node.empty()) {
    const JsonObject decision{{"id", approval.message.id().text()},
                              {"agent", approval.agent},
                              {"reason", text::with_valid_utf8(reason)}};
    system.cluster->peers.call(approval.node, verdict.ok() ? "approve" : "deny", decision,
                               default_drain);
    return;
  }
  kernel::Agent* const agent = system.kernel.registry.find(approval.agent);
  if (agent == nullptr || !agent->decide(approval.message.id(), verdict))
    throw Error(Status::not_found, "that message no longer waits for approval");
  system.journal.sync().throw_if_failed();
}

}  // namespace

JsonObject Approval::to_json() const {
  return {{"id", message.id().text()},
          {"trace_id", message.trace().text()},
          {"from_agent", message.from()},
          {"to_agent", kernel::with_port(agent, message.port())},
          {"payload", text::with_valid_utf8(message.text())},
          {"timestamp", text::iso_time(since)}};
}

std::vector<Approval> Runtime::approvals() const {
  std::vector<Approval> all;
  for (const kernel::Agent* agent : system_->kernel.registry.all()) {
    for (const kernel::MessagePtr& message : agent->unapproved())
      all.push_back({agent->name(), Message(kernel::host_api(), *message), message->timestamp});
  }
  cluster::add_approvals(*system_, all);
  std::ranges::stable_sort(all, {}, &Approval::since);
  return all;
}

std::vector<Approval> Runtime::approvals_of(std::string_view id) const {
  std::vector<Approval> chosen = approvals();
  std::erase_if(chosen,
                [id](const Approval& each) { return !each.message.id().text().starts_with(id); });
  if (chosen.empty() || id.empty()) {
    throw Error(Status::not_found,
                "no message " + text::quoted(id) +
                    " waits for approval; `plugbay approvals` lists those that do");
  }
  if (chosen.front().message.id() != chosen.back().message.id())
    throw Error(Status::invalid,
                "several ids begin with " + text::quoted(id) + "; give more of it");
  return chosen;
}

void Runtime::approve(const Approval& approval) {
  decide(*system_, approval, {});
}

void Runtime::deny(const Approval& approval, std::string_view reason) {
  const std::string why = reason.empty() ? "" : ": " + system_->reporter.reason(reason);
  decide(*system_, approval,
         {Status::denied, "a person denied the call to " + text::quoted(approval.agent) + why},
         reason);
}

std::size_t Runtime::cancel(Id trace) {
  kernel::Kernel& kernel = system_->kernel;
  const kernel::Result why{Status::cancelled, "the trace was cancelled"};
  kernel.traces.cancel(trace);
  std::size_t ended = 0;
  for (kernel::Agent* agent : kernel.registry.all()) ended += agent->cancel_trace(trace, why);
  ended += kernel.requests.cancel_trace(trace, why);
  system_->journal.sync().throw_if_failed();
  for (const auto& [node, done] : cluster::ask_others(*system_, "cancel", {{"id", trace.text()}}))
    ended += done.at("ended").to_number<std::size_t>();
  return ended;
}

}  // namespace plugbay
