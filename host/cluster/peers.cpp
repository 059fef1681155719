#include "cluster/peers.hpp"

#include <fmt/format.h>

#include <plugbay/lookup.hpp>

#include "text/text.hpp"

namespace plugbay::cluster {

Peers::Peers(Link& link, const Placement& placement) : link_(link) {
  for (const std::string& node : placement.others()) records_[node];
}

bool Peers::read_news() {
  const std::lock_guard one_at_a_time(reading_);
  for (auto& [node, record] : records_) {
    kernel::Result read = link_(&plugbay_link::read_news, to_abi(node));
    if (!read.ok() && read.status != Status::not_found) return false;
    const std::lock_guard lock(mutex_);
    const bool is_later = std::exchange(record.is_read, true);
    if (!read.ok() || read.reason == record.text) continue;
    record.text = std::move(read.reason);
    try {
      record.view.news = parse_json(record.text, 2 * max_json_depth);
    } catch (const Error&) {
      continue;  // so it counts as silent
    }
    record.view.is_fresh = is_later;
    record.heard = kernel::Clock::now();
  }
  return true;
}

Peers::View Peers::view(const std::string& node) const {
  const std::lock_guard lock(mutex_);
  const Record& record = records_.at(node);
  View view = record.view;
  const bool says_it_left = flag_at(view.news, "left");
  view.is_lost = kernel::Clock::now() - record.heard > link_.patience();
  view.has_left = says_it_left && view.is_fresh;
  view.is_present = !view.news.is_null() && !says_it_left && !view.is_lost;
  return view;
}

Json Peers::call(const std::string& node, std::string_view operation, JsonObject arguments, Duration timeout) {
  arguments["operation"] = operation;
  const kernel::Result answered = link_(&plugbay_link::call, to_abi(node), to_abi(to_text(arguments)), timeout.count());
  if (!answered.ok()) {
    throw Error(Status::unreachable,
                fmt::format("the node {} {}", text::quoted(node),
                            answered.status == Status::not_found ? "is not running" : "does not answer: " + answered.reason));
  }
  Json answer = parse_json(answered.reason, 3 * max_json_depth);
  if (const auto status = static_cast<Status>(integer_at(answer, "status")); status != Status::ok)
    throw Error(status, text_at(answer, "reason"));
  return std::move(answer.at("result"));
}

}  // namespace plugbay::cluster
