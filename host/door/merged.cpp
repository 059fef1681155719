#include "door/merged.hpp"

#include <plugbay/lookup.hpp>

#include "cluster/whole.hpp"
#include "door/history.hpp"

namespace plugbay::door {
namespace {

void keep_newest(JsonArray& all, std::string_view time_key) {
  std::stable_sort(all.begin(), all.end(), [time_key](const Json& a, const Json& b) {
    return text_at(a, time_key) > text_at(b, time_key);
  });
  all.resize(std::min(all.size(), History::most_listed));
}

// By time, but since clocks differ, never before its cause.
JsonArray in_causal_order(std::map<std::string, Json>& messages) {
  std::multimap<std::int64_t, std::string> ready;
  std::multimap<std::string, std::string> effects;
  for (const auto& [id, message] : messages) {
    const std::string cause(text_at(message, "parent_message_id"));
    if (messages.contains(cause)) {
      effects.emplace(cause, id);
    } else {
      ready.emplace(integer_at(message, "time_ns"), id);
    }
  }
  JsonArray ordered;
  for (const std::int64_t start = ready.empty() ? 0 : ready.begin()->first; !ready.empty();) {
    const auto next = ready.extract(ready.begin());
    Json& message = ordered.emplace_back(std::move(messages.at(next.mapped())));
    message.as_object()["elapsed_ns"] = next.key() - start;
    for (auto [effect, end] = effects.equal_range(next.mapped()); effect != end; ++effect)
      ready.emplace(std::max(next.key(), integer_at(messages.at(effect->second), "time_ns")),
                    effect->second);
  }
  return ordered;
}

}  // namespace

JsonObject whole_trace(const runtime::System& system, Id id) {
  std::map<std::string, Json> parts = cluster::ask_others(system, "trace", {{"id", id.text()}});
  if (parts.empty()) return History(system).trace(id);
  try {
    parts.emplace("", History(system).trace(id));
  } catch (const Error& error) {
    if (error.status() != Status::not_found) throw;
  }
  std::map<std::string, Json> messages;
  std::int64_t left_out = 0;
  for (const auto& [node, part] : parts) {
    left_out += integer_at(part, "total") - std::ssize(items_at(part, "messages"));
    for (const Json& message : items_at(part, "messages")) {
      const auto [entry, is_new] = messages.emplace(text_at(message, "id"), message);
      for (const Json& agent : is_new ? std::span<const Json>() : items_at(message, "dead_at"))
        entry->second.at("dead_at").as_array().push_back(agent);
    }
  }
  const std::int64_t total = std::ssize(messages) + left_out;
  return {{"id", id.text()}, {"total", total}, {"messages", in_causal_order(messages)}};
}

JsonArray all_recent_traces(const runtime::System& system) {
  JsonArray all = History(system).recent_traces();
  for (const auto& [node, traces] : cluster::ask_others(system, "traces")) {
    for (const Json& trace : items_of(traces)) {
      auto* const known = std::ranges::find(all, text_at(trace, "id"),
                                            [](const Json& it) { return text_at(it, "id"); });
      if (known == all.end()) {
        all.push_back(trace);
      } else if (text_at(trace, "timestamp") < text_at(*known, "timestamp")) {
        *known = trace;
      }
    }
  }
  keep_newest(all, "timestamp");
  return all;
}

JsonObject all_dead_letters(const runtime::System& system) {
  JsonObject all = History(system).dead_letters();
  for (const auto& [node, part] : cluster::ask_others(system, "dead-letters")) {
    all["total"] = integer_at(all, "total") + integer_at(part, "total");
    for (const Json& letter : items_at(part, "letters"))
      all["letters"].as_array().push_back(letter);
    keep_newest(all["letters"].as_array(), "failed_at");
  }
  return all;
}

}  // namespace plugbay::door
