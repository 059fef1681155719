#include "cluster/whole.hpp"

#include <future>
#include <plugbay/lookup.hpp>

#include "cluster/calls.hpp"
#include "cluster/parcel.hpp"
#include "kernel/host_api.hpp"
#include "text/text.hpp"

namespace plugbay::cluster {
namespace {

using namespace std::chrono_literals;

constexpr auto time_to_look = 3s;
constexpr auto time_to_read_journal = 30s;

bool reaches_out(const runtime::System& system) {
  return system.cluster && !is_answering_call();
}

ChangeOptions options_in(const Json& command) {
  return {.timeout = Duration(integer_at(command, "timeout")),
          .discard_state = flag_at(command, "discard_state"),
          .rehearse = flag_at(command, "rehearse"),
          .accept_differences = flag_at(command, "accept_differences"),
          .rehearsed_build = std::string(text_at(command, "rehearsed_build")),
          .probation = Duration(integer_at(command, "probation"))};
}

}  // namespace

std::map<std::string, Json> ask_others(const runtime::System& system, std::string_view operation,
                                       const JsonObject& arguments) {
  std::map<std::string, Json> answers;
  if (!reaches_out(system)) return answers;
  Peers& peers = system.cluster->peers;
  const Duration timeout =
      operation == "trace" || operation == "retry" ? time_to_read_journal : time_to_look;
  std::map<std::string, std::future<Json>> calls;
  for (const std::string& node : system.placement->others()) {
    // One that has never been heard may have just started, and if not, that is soon known.
    const Peers::View view = peers.view(node);
    if (view.is_lost && view.is_fresh && !view.has_left) continue;
    calls[node] = std::async(std::launch::async,
                             [&] { return peers.call(node, operation, arguments, timeout); });
  }
  for (auto& [node, call] : calls) {
    try {
      answers[node] = call.get();
    } catch (const Error&) {
      answers.erase(node);
    }
  }
  return answers;
}

Json ask_node_of(const runtime::System& system, const kernel::Agent& envoy,
                 std::string_view operation, JsonObject arguments) {
  const std::string node = system.placement->node_of(envoy.name());
  if (!reaches_out(system) || node.empty() || node == system.placement->own())
    throw Error(Status::wrong_state, text::quoted(envoy.name()) + " is between nodes");
  const Duration timeout =
      4 * std::min(Duration(integer_at(arguments, "timeout")), Duration(24h)) + time_to_look;
  return system.cluster->peers.call(node, operation, std::move(arguments), timeout);
}

void complete_status(const runtime::System& system, std::vector<AgentStatus>& all) {
  if (!system.cluster) return;
  std::erase_if(all, [](const AgentStatus& each) {
    return kernel::is_courier(each.name) || (each.is_envoy && is_answering_call());
  });
  std::map<std::string_view, const Json*> figures;
  const bool has_envoys = std::ranges::any_of(all, &AgentStatus::is_envoy);
  const auto answers = has_envoys ? ask_others(system, "agents") : std::map<std::string, Json>();
  for (const auto& [node, agents] : answers) {
    for (const Json& agent : items_of(agents)) figures[text_at(agent, "name")] = &agent;
  }
  for (AgentStatus& status : all) {
    status.node =
        status.is_envoy ? system.placement->node_of(status.name) : system.placement->own();
    if (!status.is_envoy) continue;
    const std::uint64_t unshipped = status.queued;
    if (const auto found = figures.find(status.name); found != figures.end()) {
      status.remote = found->second->as_object();
    } else {
      const bool is_moving =
          system.placement->move_of(status.name).value_or(Move()).phase != Move::Phase::done;
      const bool has_ended = !system.agents_at(status.name).front()->takes_mail();
      AgentStatus unknown{{}, status.name, {}, {}, status.role, true, {}, {}};
      unknown.node = status.node;
      unknown.stats = "{}";
      if (!has_ended) unknown.illness = is_moving ? "it is moving" : "its node does not answer";
      status.remote = unknown.to_json();
      status.remote["state"] = has_ended ? "shutdown" : "unreachable";
    }
    status.remote["unshipped"] = unshipped;
  }
}

JsonArray messages_to_approve(const Runtime& host) {
  JsonArray all;
  for (const Approval& approval : host.approvals()) {
    const Parcel one{.items = {{approval.message.raw(), {}}}};
    all.emplace_back(
        JsonObject{{"agent", approval.agent}, {"message", text::base64(one.encoded())}});
  }
  return all;
}

void add_approvals(const runtime::System& system, std::vector<Approval>& all) {
  for (const auto& [node, approvals] : ask_others(system, "messages-to-approve")) {
    for (const Json& each : items_of(approvals)) {
      const std::string bytes = text::from_base64(text_at(each, "message"));
      const kernel::MessagePtr message =
          kernel::Message::make(Parcel::decoded(bytes).items.at(0).message);
      all.push_back({std::string(text_at(each, "agent")), Message(kernel::host_api(), *message),
                     message->timestamp, node});
    }
  }
}

Delegation delegate(const runtime::System& system, std::string_view verb, std::string_view address,
                    const ChangeOptions& options) {
  Delegation done;
  const bool is_for_library = verb == "reload" || verb == "rollback";
  std::set<std::string> nodes;
  for (kernel::Agent* agent : system.agents_at(address)) {
    if (!agent->is_envoy()) {
      done.own.push_back(agent);
    } else if (!is_for_library || nodes.insert(system.placement->node_of(agent->name())).second) {
      const Json result = ask_node_of(system, *agent, "command",
                                      {{"verb", verb},
                                       {"name", agent->name()},
                                       {"timeout", options.timeout.count()},
                                       {"discard_state", options.discard_state},
                                       {"rehearse", options.rehearse},
                                       {"accept_differences", options.accept_differences},
                                       {"rehearsed_build", options.rehearsed_build},
                                       {"probation", options.probation.count()}});
      done.tasks += static_cast<std::size_t>(integer_at(result, "tasks"));
      std::ranges::move(texts_at(result, "lines"), std::back_inserter(done.lines));
    }
  }
  return done;
}

JsonObject obey_command(Runtime& host, const Json& command) {
  const std::string_view verb = text_at(command, "verb");
  const std::string_view name = text_at(command, "name");
  const ChangeOptions options = options_in(command);
  if (verb == "interrupt") return {{"tasks", host.interrupt(name, options.timeout)}};
  if (verb == "reload" || verb == "rollback") {
    const ChangeReport report =
        verb == "reload" ? host.reload(name, options) : host.rollback(name, options);
    return {{"lines", JsonArray(report.lines.begin(), report.lines.end())}};
  }
  if (verb == "pause") host.pause(name, options.timeout);
  if (verb == "resume") host.resume(name, options.timeout);
  if (verb == "stop") host.stop(name, options.timeout);
  return {};
}

}  // namespace plugbay::cluster
