#include "cluster/calls.hpp"

#include <plugbay/lookup.hpp>

#include "cluster/ending.hpp"
#include "cluster/move.hpp"
#include "cluster/whole.hpp"
#include "door/operations.hpp"
#include "text/text.hpp"

namespace plugbay::cluster {
namespace {

thread_local bool is_answering = false;

bool flush(Cluster& cluster, const std::vector<std::string>& names) {
  std::vector<kernel::Agent*> envoys;
  for (const std::string& name : names) {
    if (kernel::Agent* agent = cluster.kernel.registry.find(name);
        agent != nullptr && agent->is_envoy())
      envoys.push_back(agent);
  }
  return cluster.outbound.flush(envoys, kernel::after(std::chrono::seconds(2)));
}

void park(Cluster& cluster, const std::string& name, std::chrono::milliseconds time) {
  if (!cluster.outbound.park(*cluster.system.agents_at(name).front(), kernel::after(time)))
    throw Error(Status::unreachable, "a parcel for it is still in doubt");
}

Json carry_out(Cluster& cluster, const Json& call) {
  const std::string_view operation = text_at(call, "operation");
  const std::string name(text_at(call, "name"));
  const Move move = Move::from_json(json_at(call, "move"));
  if (operation == "idle") return idle_mark(cluster);
  if (operation == "flush") return flush(cluster, texts_at(call, "names"));
  if (operation == "end") return end_agent(cluster, name);
  if (operation == "command") return obey_command(*cluster.system.owner, call);
  if (operation == "messages-to-approve") return messages_to_approve(*cluster.system.owner);
  if (operation == "move") {
    move_instance(cluster, name, std::string(text_at(call, "node")));
  } else if (operation == "can-take") {
    check_can_take(cluster, name, text_at(call, "version"), json_at(call, "cargo"));
  } else if (operation == "park") {
    park(cluster, name, std::chrono::milliseconds(integer_at(call, "ms")));
  } else if (operation == "gather") {
    begin_arrival(cluster, name, move);
  } else if (operation == "adopt") {
    finish_arrival(cluster, name, move);
  } else if (operation == "moved") {
    follow_move(cluster, name, move);
  } else if (operation != "ping") {
    return door::perform(operation, {cluster.system, {}, call});
  }
  return true;
}

}  // namespace

std::string answer_call(Cluster& cluster, std::string_view question) {
  is_answering = true;
  JsonObject answer;
  detail::TextOutput reason;
  answer["status"] = detail::guard(&reason, [&] {
    answer["result"] = carry_out(cluster, parse_json(question));
    return PLUGBAY_OK;
  });
  answer["reason"] = text::with_valid_utf8(reason.text);
  is_answering = false;
  return to_text(answer);
}

bool is_answering_call() {
  return is_answering;
}

}  // namespace plugbay::cluster
