// Reading a running system.
#include <algorithm>

#include "cluster/whole.hpp"
#include "door/merged.hpp"
#include "journal/entry.hpp"
#include "journal/reader.hpp"
#include "platform/process.hpp"
#include "runtime/system.hpp"
#include "text/json_syntax.hpp"
#include "text/text.hpp"

namespace plugbay {
namespace {

// An agent in a long handler is shown with the health and stats it last gave.
constexpr std::chrono::milliseconds inspection_wait{250};

void mask_strings(Json& value, const kernel::Reporter& reporter) {
  if (JsonObject* object = value.if_object()) {
    JsonObject masked;
    for (auto& member : *object) {
      mask_strings(member.value(), reporter);
      masked[reporter.masked(member.key())] = std::move(member.value());
    }
    *object = std::move(masked);
  } else if (JsonArray* array = value.if_array()) {
    for (Json& item : *array) mask_strings(item, reporter);
  } else if (value.is_string()) {
    value = reporter.masked(value.get_string());
  }
}

std::string masked_stats(const std::string& stats, const kernel::Reporter& reporter) {
  if (stats.empty()) return "{}";
  if (const std::string error = text::json_syntax_error(stats); !error.empty()) {
    return to_text(JsonObject{{"error", "its stats are not valid JSON: " + error}});
  }
  Json value = parse_json(stats);
  mask_strings(value, reporter);
  return to_text(value);
}

}  // namespace

JsonObject AgentStatus::to_json() const {
  const auto text_or_null = [](const std::string& text) {
    return text.empty() ? Json() : Json(text);
  };
  if (!remote.empty()) return remote;
  JsonObject json;
  json["name"] = name;
  json["plugin"] = plugin;
  json["version"] = version;
  json["build"] = text_or_null(build);
  json["probation"] = text_or_null(probation);
  json["role"] = text_or_null(role);
  if (!node.empty()) json["node"] = node;
  json["state"] = name_of(state);
  json["healthy"] = healthy();
  json["reason"] = text_or_null(failure.empty() ? illness : failure);
  json["accepted"] = accepted;
  json["queued"] = queued;
  json["active"] = active;
  json["handled"] = handled;
  json["dead_letters"] = dead_letters;
  json["refused"] = refused;
  json["open_requests"] = open_requests;
  json["late_replies"] = late_replies;
  json["restarts"] = restarts;
  json["reloads"] = reloads;
  json["waited_ns"] = waited.count();
  json["worked_ns"] = worked.count();
  json["pid"] =
      isolated && process_id == 0 ? Json() : Json(isolated ? process_id : platform::process_id());
  json["stats"] = parse_json(stats);
  return json;
}

std::string RetryCount::text() const {
  std::string done = "sent " + text::counted(sent, "dead letter") + " again";
  if (passed_over > 0)
    done += "; passed over " + text::counted(passed_over, "request") + " that agents made";
  return left == 0 ? done : done + "; " + std::to_string(left) + " could not be: " + why_left;
}

AgentInfo Runtime::info(std::string_view name) const {
  const kernel::Agent& agent = *system_->agents_at(name).front();
  const kernel::SpecPtr held = agent.spec();
  const kernel::Spec& spec = *held;
  AgentInfo info;
  info.id = agent.id();
  info.name = agent.name();
  info.plugin = spec.build.plugin;
  info.version = spec.build.version;
  info.role = spec.role;
  info.capabilities = parse_json(spec.offer).at("capabilities").as_object();
  info.config = parse_json(spec.masked_config).as_object();
  info.input_ports = spec.input_ports.value_or(info.input_ports);
  info.outputs = spec.outputs;
  for (const std::string& port : spec.output_ports.value_or(std::vector<std::string>()))
    info.outputs.try_emplace(port);
  info.mailbox = spec.mailbox;
  info.max_concurrent_tasks = spec.max_concurrent_tasks;
  info.timeout = spec.timeout;
  return info;
}

std::vector<AgentStatus> Runtime::status(std::string_view address) const {
  const std::vector<kernel::Agent*> agents =
      address.empty() ? system_->kernel.registry.all() : system_->agents_at(address);
  std::vector<kernel::CommandPtr> inspections;
  for (kernel::Agent* agent : agents) {
    if (agent->state() == kernel::State::running) inspections.push_back(agent->inspect());
  }
  auto next = inspections.begin();
  system_->kernel.changes.wait_until(kernel::after(inspection_wait), [&] {
    next = std::find_if_not(next, inspections.end(), std::mem_fn(&kernel::Command::done));
    return next == inspections.end();
  });

  std::vector<AgentStatus> all;
  for (const kernel::Agent* agent : agents) {
    const kernel::SpecPtr spec = agent->spec();
    AgentStatus& status = all.emplace_back(AgentStatus{
        agent->report(), agent->name(), spec->build.plugin, spec->build.version, spec->role,
        spec->process.has_value(), system_->probation.describe(spec->build.identity),
        spec->build.id, spec->is_envoy});
    status.stats = masked_stats(status.stats, system_->reporter);
  }
  cluster::complete_status(*system_, all);
  return all;
}

JsonObject Runtime::trace(Id id) const {
  return door::whole_trace(*system_, id);
}

std::vector<JsonObject> Runtime::events() const {
  std::vector<JsonObject> events;
  for (journal::Reader reader(history(), {.live = true}); const auto record = reader.next();) {
    if (record->is<journal::Accepted>())
      events.push_back(journal::to_json(record->as<journal::Accepted>().message));
  }
  return events;
}

const journal::Source& Runtime::history() const {
  return system_->journal.history();
}

const journal::Source& Runtime::dead_letters() const {
  return system_->journal.dead_letters();
}

}  // namespace plugbay
