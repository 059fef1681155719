#include "reasoners/reasoner/sessions.hpp"

namespace reasoning {
namespace {

using plugbay::Json;
using plugbay::JsonArray;

// All of it goes into each snapshot.
constexpr std::size_t most_bytes = 32U << 20U;
constexpr std::size_t bytes_of_a_session = 1024;

std::string json_of(std::span<const plugbay::model::Turn> exchange) {
  std::string text;
  plugbay::model::append_list(text, exchange);
  return text;
}

}  // namespace

void Sessions::append_history(const std::string& session, agency::Turns& to) const {
  const auto known = by_name_.find(session);
  if (known == by_name_.end()) return;
  for (const Exchange& exchange : known->second->exchanges) {
    const Json turns = plugbay::parse_json(exchange.json);
    for (const Json& turn : turns.as_array()) to.push_back(plugbay::model::read_turn(turn));
  }
}

bool Sessions::fits(std::span<const plugbay::model::Turn> exchange, Limits limits) {
  return exchange.size() <= limits.messages && json_of(exchange).size() <= limits.bytes;
}

Sessions::Session& Sessions::touch(const std::string& name) {
  if (const auto known = by_name_.find(name); known != by_name_.end()) {
    sessions_.splice(sessions_.end(), sessions_, known->second);
  } else {
    sessions_.push_back({name});
    by_name_.emplace(sessions_.back().name, std::prev(sessions_.end()));
    bytes_ += bytes_of_a_session + name.size();
  }
  return sessions_.back();
}

void Sessions::push(Session& session, Exchange exchange) {
  session.used.messages += exchange.messages;
  session.used.bytes += exchange.json.size();
  bytes_ += exchange.json.size();
  session.exchanges.push_back(std::move(exchange));
}

bool Sessions::add(const std::string& name, std::span<const plugbay::model::Turn> exchange,
                   Limits limits) {
  Session& session = touch(name);
  push(session, {exchange.size(), json_of(exchange)});
  while (session.used.messages > limits.messages || session.used.bytes > limits.bytes) {
    const Exchange& oldest = session.exchanges.front();
    session.used.messages -= oldest.messages;
    session.used.bytes -= oldest.json.size();
    bytes_ -= oldest.json.size();
    session.exchanges.pop_front();
  }
  const std::size_t before = size();
  for (; bytes_ > most_bytes && size() > 1; sessions_.pop_front()) {
    const Session& idlest = sessions_.front();
    bytes_ -= bytes_of_a_session + idlest.name.size() + idlest.used.bytes;
    by_name_.erase(idlest.name);
  }
  return size() < before;
}

// [[session, count of messages, those messages as JSON text], ...]
std::string Sessions::save() const {
  JsonArray all;
  for (const Session& session : sessions_) {
    for (const Exchange& each : session.exchanges)
      all.emplace_back(JsonArray{session.name, each.messages, each.json});
  }
  return plugbay::to_text(std::move(all));
}

void Sessions::restore(std::string_view state) {
  const Json all = plugbay::parse_json(state);
  for (const Json& each : all.as_array()) {
    push(touch(std::string(each.at(0).as_string())),
         {each.at(1).to_number<std::size_t>(), std::string(each.at(2).as_string())});
  }
}

}  // namespace reasoning
