#include "cluster/peers.hpp"

#include <fmt/format.h>

#include <plugbay/lookup.hpp>

#include "text/text.hpp"

namespace plugbay::cluster {

Peers::Peers(Link& link, const Placement& placement) : link_(link) {
  for (const std::string& node : placement.others()) records_[node];
}

bool Peers::read_news() {
  return std::ranges::all_of(records_,
                             [this](const auto& record) { return read_news_of(record.first); });
}

bool Peers::read_news_of(const std::string& node) {
  Record& record = records_.at(node);
  const std::lock_guard one_at_a_time(record.reading);
  kernel::Result read = link_(&plugbay_link::read_news, to_abi(node));
  if (!read.ok() && read.status != Status::not_found) return false;
  const std::lock_guard lock(mutex_);
  const bool is_later = std::exchange(record.is_read, true);
  if (!read.ok() || read.reason == record.text) return true;
  record.text = std::move(read.reason);
  try {
    record.view.news = parse_json(record.text, 2 * max_json_depth);
  } catch (const Error&) {
    return true;  // and it counts as silent
  }
  record.view.is_fresh = is_later;
  record.heard = kernel::Clock::now();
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

Json Peers::call(const std::string& node, std::string_view operation, JsonObject arguments,
                 Duration timeout) {
  arguments["operation"] = operation;
  read_news_of(node);
  const Json incarnation = json_at(view(node).news, "incarnation");
  // A host that has died or been replaced will never answer.
  const auto may_answer = [&, deadline = kernel::after(timeout)] {
    const View now = view(node);
    return kernel::Clock::now() < deadline && !is_closing_ && !now.is_lost &&
           json_at(now.news, "incarnation") == incarnation;
  };
  const kernel::Result answered = link_.call(node, to_text(arguments), may_answer);
  if (!answered.ok()) {
    throw Error(Status::unreachable, fmt::format("the node {} {}", text::quoted(node),
                                                 answered.status == Status::not_found
                                                     ? "is not running"
                                                     : "does not answer: " + answered.reason));
  }
  Json answer = parse_json(answered.reason, 3 * max_json_depth);
  if (const auto status = static_cast<Status>(integer_at(answer, "status")); status != Status::ok)
    throw Error(status, text_at(answer, "reason"));
  return std::move(answer.at("result"));
}

}  // namespace plugbay::cluster
