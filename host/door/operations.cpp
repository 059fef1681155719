#include "door/operations.hpp"

#include <array>
#include <plugbay/lookup.hpp>

#include "cluster/whole.hpp"
#include "door/merged.hpp"
#include "kernel/describe.hpp"
#include "runtime/system.hpp"
#include "text/text.hpp"

namespace plugbay::door {
namespace {

Runtime& host(const Order& order) {
  return *order.system.owner;
}

std::string_view agent_name(const Order& order) {
  const std::string_view name = text_at(order.arguments, "name");
  if (name.empty() || name == kernel::broadcast_address || name.find(':') != std::string::npos)
    throw Error(Status::not_found, "there is no agent " + text::quoted(name));
  return name;
}

// Nobody could undo it through a gateway that had stopped.
std::string_view other_agent(const Order& order) {
  const std::string_view name = agent_name(order);
  if (order.system.agents_at(name).front()->name() == order.gateway)
    throw Error(Status::wrong_state, "a gateway cannot do that to itself; use the command");
  return name;
}

Id trace_id(const Order& order) {
  const std::string_view given = text_at(order.arguments, "id");
  const Id id = Id::from_text(given);
  if (!id) throw Error(Status::not_found, text::quoted(given) + " is not the id of a trace");
  return id;
}

Json health(const Order& order) {
  std::size_t unhealthy = 0;
  for (const kernel::Agent* agent : order.system.kernel.registry.all())
    unhealthy += agent->report().healthy() ? 0 : 1;
  return JsonObject{{"stopping", order.system.kernel.stopping.load()}, {"unhealthy", unhealthy}};
}

Json agents(const Order& order) {
  JsonArray all;
  for (const AgentStatus& agent : host(order).status()) all.emplace_back(agent.to_json());
  return all;
}

Json agent(const Order& order) {
  const std::string_view name = agent_name(order);
  const kernel::Agent& first = *order.system.agents_at(name).front();
  if (first.is_envoy())
    return cluster::ask_node_of(order.system, first, "agent", {{"name", first.name()}});
  JsonObject facts = host(order).status(first.name()).front().to_json();
  const Json described = parse_json(kernel::describe(first));
  for (const char* key : {"description", "protocols", "capabilities", "tools", "uses"}) {
    if (const Json& value = json_at(described, key); !value.is_null()) facts[key] = value;
  }
  facts["config"] = parse_json(first.spec()->masked_config);
  return facts;
}

// Replicas are one node, and so is a topic.
Json wiring(const Order& order) {
  const kernel::Registry& registry = order.system.kernel.registry;
  std::map<std::string, JsonArray> nodes;
  std::map<std::pair<std::string, std::string>, std::string_view> edges;
  const auto link = [&](const std::string& from, std::string_view address, std::string_view kind) {
    const kernel::Address to(address);
    if (to.is_topic()) {
      nodes.try_emplace(std::string(to.target));
      edges.emplace(std::pair(from, to.target), kind);
      return;
    }
    for (const kernel::Agent* member : registry.members(to.target))
      edges.emplace(std::pair(from, member->spec()->name), kind);
  };
  std::vector<kernel::Agent*> all = registry.all();
  std::erase_if(all, [](const kernel::Agent* each) { return kernel::is_courier(each->name()); });
  for (const kernel::Agent* instance : all) {
    const kernel::SpecPtr spec = instance->spec();
    JsonArray& instances = nodes[spec->name];
    instances.emplace_back(instance->name());
    if (instances.size() > 1) continue;
    for (const auto& [port, addresses] : spec->outputs) {
      for (const std::string& address : addresses) link(spec->name, address, "output");
    }
    for (const std::string& used : spec->uses) link(spec->name, used, "uses");
    for (const std::string& name : spec->subscribe) {
      const std::string topic = std::string(kernel::topic_prefix) + name;
      nodes.try_emplace(topic);
      edges.emplace(std::pair(topic, spec->name), "subscription");
    }
  }
  for (const kernel::Agent* instance : all) {
    const std::string from = instance->spec()->name;
    for (const kernel::Agent* receiver : instance->receivers()) {
      const kernel::SpecPtr to = receiver->spec();
      const bool is_by_topic = std::ranges::any_of(to->subscribe, [&](const std::string& topic) {
        return edges.contains({from, std::string(kernel::topic_prefix) + topic});
      });
      if (!is_by_topic && nodes.contains(to->name))
        edges.emplace(std::pair(from, to->name), "seen");
    }
  }
  JsonObject graph{{"nodes", JsonArray()}, {"edges", JsonArray()}};
  for (auto& [name, instances] : nodes) {
    graph["nodes"].get_array().emplace_back(
        JsonObject{{"name", name}, {"instances", std::move(instances)}});
  }
  for (const auto& [ends, kind] : edges) {
    graph["edges"].get_array().emplace_back(
        JsonObject{{"from", ends.first}, {"to", ends.second}, {"kind", kind}});
  }
  return graph;
}

template <void (Runtime::*Step)(std::string_view, Duration)>
Json step(const Order& order) {
  (host(order).*Step)(other_agent(order), default_drain);
  return JsonObject();
}

Json stop(const Order& order) {
  const std::vector<kernel::Agent*> chosen = order.system.agents_at(other_agent(order));
  std::vector<kernel::Agent*> live =
      order.system.kernel.registry.members(kernel::broadcast_address);
  std::erase_if(live, std::mem_fn(&kernel::Agent::has_ended));
  const auto is_chosen = [&](auto* each) {
    return std::ranges::find(chosen, each) != chosen.end();
  };
  if (!live.empty() && std::ranges::all_of(live, is_chosen))
    throw Error(Status::wrong_state, "the host would end with its last agent; use the command");
  return step<&Runtime::stop>(order);
}

Json interrupt(const Order& order) {
  return JsonObject{{"tasks", host(order).interrupt(other_agent(order))}};
}

template <ChangeReport (Runtime::*Change)(std::string_view, const ChangeOptions&)>
Json change(const Order& order) {
  const ChangeReport report = (host(order).*Change)(other_agent(order), {});
  return JsonObject{{"changes", JsonArray(report.lines.begin(), report.lines.end())}};
}

Json approvals(const Order& order) {
  JsonArray all;
  for (const Approval& approval : host(order).approvals()) all.emplace_back(approval.to_json());
  return all;
}

template <bool approves>
Json decide(const Order& order) {
  for (const Approval& approval : host(order).approvals_of(text_at(order.arguments, "id"))) {
    if (const std::string_view only = text_at(order.arguments, "agent");
        !only.empty() && only != approval.agent)
      continue;
    approves ? host(order).approve(approval)
             : host(order).deny(approval, text_at(order.arguments, "reason"));
  }
  return JsonObject();
}

Json retry(const Order& order) {
  const kernel::Time deadline = kernel::after(default_drain);
  RetryCount count =
      host(order).retry_dead_letters([deadline] { return kernel::Clock::now() > deadline; });
  for (const auto& [node, other] : cluster::ask_others(order.system, "retry")) {
    count.sent += other.at("sent").to_number<std::uint64_t>();
    count.left += other.at("left").to_number<std::uint64_t>();
  }
  return JsonObject{{"sent", count.sent}, {"left", count.left}, {"summary", count.text()}};
}

Json stop_host(const Order& order) {
  host(order).request_stop();
  return JsonObject();
}

struct Operation {
  std::string_view name;
  Json (*perform)(const Order&);
};

constexpr auto operations = std::to_array<Operation>({
    {"health", health},
    {"agents", agents},
    {"agent", agent},
    {"wiring", wiring},
    {"pause", step<&Runtime::pause>},
    {"resume", step<&Runtime::resume>},
    {"stop", stop},
    {"interrupt", interrupt},
    {"reload", change<&Runtime::reload>},
    {"rollback", change<&Runtime::rollback>},
    {"approvals", approvals},
    {"approve", decide<true>},
    {"deny", decide<false>},
    {"traces", [](const Order& order) -> Json { return all_recent_traces(order.system); }},
    {"trace",
     [](const Order& order) -> Json { return whole_trace(order.system, trace_id(order)); }},
    {"cancel",
     [](const Order& order) -> Json {
       return JsonObject{{"ended", host(order).cancel(trace_id(order))}};
     }},
    {"dead-letters", [](const Order& order) -> Json { return all_dead_letters(order.system); }},
    {"retry", retry},
    {"stop-host", stop_host},
});

}  // namespace

Json perform(std::string_view operation, const Order& order) {
  const auto* const found = std::ranges::find(operations, operation, &Operation::name);
  if (found == operations.end())
    throw Error(Status::unsupported, "the host does not know " + text::quoted(operation));
  return found->perform(order);
}

}  // namespace plugbay::door
