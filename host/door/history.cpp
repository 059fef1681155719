#include "door/history.hpp"

#include <deque>

#include "journal/dead_letters.hpp"
#include "journal/entry.hpp"
#include "runtime/system.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay::door {
namespace {

// Or a timer would crowd out everything else.
constexpr std::size_t most_of_one_route = 10;
constexpr std::size_t most_in_trace = 2000;
constexpr std::size_t longest_payload = 8U << 10U;

// Returns whether it was too long.
bool cut_payload(plugbay_message& message) {
  if (message.payload.size <= longest_payload) return false;
  message.payload.size = longest_payload;
  while (message.payload.size > longest_payload - 3 &&
         (message.payload.data[message.payload.size] & 0xc0) == 0x80)
    --message.payload.size;
  return true;
}

}  // namespace

History::History(const runtime::System& system)
    : system_(system),
      files_(system.journal.is_on_disk() ? journal::history_in(system.state.root) : nullptr) {}

journal::Reader History::reader(std::size_t segments) const {
  const journal::Source& source = files_ ? *files_ : system_.journal.history();
  const std::vector<journal::SegmentId> all = source.list();
  const std::uint64_t last = all.empty() ? 0 : all.back().index;
  const std::uint64_t run = system_.journal.files().run;
  const bool has_begun = !all.empty() && all.back().run == run;
  return {source,
          {.run = run, .after = has_begun && last > segments ? last - segments : 0, .live = true}};
}

JsonArray History::recent_traces() const {
  struct Summary {
    Id id;
    kernel::MessagePtr first;
    std::int64_t last_time = 0;
    std::size_t messages = 0;
    bool has_failed = false;
  };
  std::map<std::string, std::deque<Summary>> by_route;
  std::unordered_map<Id, Summary*, kernel::IdHash> places;
  for (journal::Reader records = reader(4); const auto record = records.next();) {
    if (!record->is<journal::Accepted>()) continue;
    plugbay_message message = record->as<journal::Accepted>().message;
    Summary*& place = places[message.origin.trace];
    if (place == nullptr) {
      std::deque<Summary>& latest =
          by_route[std::string(view(message.from)).append(" ").append(view(message.to))];
      cut_payload(message);
      place = &latest.emplace_back(Summary{message.origin.trace, kernel::Message::make(message)});
      if (latest.size() > most_of_one_route) {
        places.erase(latest.front().id);
        latest.pop_front();
      }
    }
    ++place->messages;
    place->last_time = std::max(place->last_time, message.timestamp);
    place->has_failed = place->has_failed || message.status != PLUGBAY_OK;
  }
  std::multimap<std::int64_t, const Summary*, std::greater<>> by_time;
  for (const auto& [id, summary] : places) by_time.emplace(summary->first->timestamp, summary);
  JsonArray all;
  for (const auto& [time, each] : by_time) {
    if (all.size() == most_listed) break;
    all.emplace_back(JsonObject{{"id", each->id.text()},
                                {"route", journal::route(*each->first)},
                                {"summary", journal::summary(*each->first)},
                                {"timestamp", text::iso_time(each->first->timestamp)},
                                {"duration_ns", each->last_time - each->first->timestamp},
                                {"messages", each->messages},
                                {"failed", each->has_failed}});
  }
  return all;
}

JsonObject History::trace(Id id) const {
  JsonArray messages;
  std::map<Id, std::size_t> places;
  std::size_t total = 0;
  std::int64_t start = 0;
  for (journal::Reader records = reader(); const auto record = records.next();) {
    if (record->is<journal::Buried>()) {
      const auto buried = record->as<journal::Buried>();
      if (const auto place = places.find(buried.message); place != places.end())
        messages[place->second].at("dead_at").as_array().emplace_back(buried.agent);
    }
    if (!record->is<journal::Accepted>()) continue;
    plugbay_message message = record->as<journal::Accepted>().message;
    if (Id(message.origin.trace) != id || ++total > most_in_trace) continue;
    if (total == 1) start = message.timestamp;
    const bool is_cut = cut_payload(message);
    places.emplace(message.origin.id, messages.size());
    JsonObject& entry = messages.emplace_back(journal::to_json(message)).get_object();
    entry["payload_cut"] = is_cut;
    entry["elapsed_ns"] = std::max<std::int64_t>(0, message.timestamp - start);
    entry["time_ns"] = message.timestamp;
    entry["dead_at"].emplace_array();
  }
  if (total == 0) throw Error(Status::not_found, "this run has no trace " + id.text());
  return {{"id", id.text()}, {"total", total}, {"messages", std::move(messages)}};
}

JsonObject History::dead_letters() const {
  std::deque<JsonObject> latest;
  std::size_t total = 0;
  journal::each_dead_letter(
      system_.journal.dead_letters(), {.live = true}, [&](journal::DeadLetter letter) {
        const bool is_cut = cut_payload(letter.message);
        latest.emplace_front(journal::to_json(letter))["payload_cut"] = is_cut;
        if (++total > most_listed) latest.pop_back();
      });
  return {{"total", total}, {"letters", JsonArray(latest.begin(), latest.end())}};
}

}  // namespace plugbay::door
