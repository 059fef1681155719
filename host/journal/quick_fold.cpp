#include "journal/quick_fold.hpp"

namespace plugbay::journal {

using kernel::Occasion;

void QuickFold::add(RawRecord record) {
  if (record.glossary != glossary_.get()) [[unlikely]] {
    release_all();
    glossary_ = record.glossary->shared_from_this();
  }
  switch (record.stored_kind()) {
    case RecordKind::short_accepted:
      if (!fold_.is_inside_send()) return post(record.bytes);
      break;
    case RecordKind::short_taken:
      if (take(fixed_at<ShortHead>(record.bytes))) return;
      break;
    case RecordKind::short_handled:
      if (handle(fixed_at<ShortHead>(record.bytes))) return;
      break;
    default:
      break;
  }
  add_long(record);
}

kernel::Past QuickFold::finish() && {
  release_all();
  return std::move(fold_.past);
}

void QuickFold::post(std::string_view record) {
  const auto post = fixed_at<PostHead>(record);
  Parties& route = parties(post.head.number());
  if (post.occasion() != Occasion::other) {
    if (route.sender == nullptr) route.sender = &held(glossary_->route(post.head.number()).from);
    if (post.occasion() == Occasion::take && !route.sender->tasks.empty()) {
      route.sender->sends.push_back(post.head.steps);
    } else {
      release_tasks(*route.sender);
      const auto mark = post.has_mark() ? fixed_at<std::uint64_t>(record, sizeof post) : 0;
      Fold::note_send(*route.sender->past, kernel::HostCall::send, glossary_->id_of(post.head),
                      {post.occasion(), mark});
    }
  }
  if (route.receivers.empty()) return;
  const auto place = static_cast<std::uint32_t>(posts_.size());
  const auto size = static_cast<std::uint32_t>(record.size());
  posts_.append(reinterpret_cast<const char*>(&size), sizeof size).append(record);
  for (Held* receiver : route.receivers)
    receiver->waiting.push({++fold_.past.serial, post.head.steps, place});
}

bool QuickFold::take(ShortHead head) {
  Held& agent = held(head);
  if (agent.waiting.empty() || agent.waiting.front().steps != head.steps || agent.is_at_work() ||
      !(agent.past->is_fed_again() || agent.past->takes.empty()))
    return false;
  agent.tasks.push_back({agent.waiting.pop(), agent.sends.size(), false});
  agent.past->last_take_is_open = false;
  if (auto& closing = agent.past->echoes.of(Occasion::closing); !closing.empty()) closing.clear();
  return true;
}

bool QuickFold::handle(ShortHead head) {
  Held& agent = held(head);
  if (!agent.is_at_work() || agent.tasks.back().letter.steps != head.steps) return false;
  if (agent.past->is_fed_again()) {
    agent.tasks.back().is_handled = true;  // it is needed until the next snapshot
  } else {
    agent.tasks.clear();
    agent.sends.clear();
  }
  return true;
}

// The Fold must first be told of all that this record could depend on.
void QuickFold::add_long(RawRecord record) {
  if (record.is<Accepted>()) {
    release_for(view(record.as<Accepted>().message.from), {});
  } else if (record.is<Taken>()) {
    const auto taken = record.as<Taken>();
    release_for(taken.agent, taken.message_kind == PLUGBAY_MAIL ? taken.message : Id());
  } else if (record.is<Handled>() || record.is<Buried>()) {
    const auto progress = record.as<Handled>();
    release_for(progress.agent, progress.message);
  } else if (record.is<Answered>()) {
    release_for(record.as<Answered>().agent, {});
  } else if (record.is<Noted>()) {
    release_for(record.as<Noted>().note.agent, {});
  } else if (record.is<Snapshot>()) {
    const auto known = by_name_.find(record.as<Snapshot>().agent);
    if (known != by_name_.end() && known->second.is_at_work()) {
      release_tasks(known->second);
    } else if (known != by_name_.end()) {
      known->second.tasks.clear();
      known->second.sends.clear();
    }
  }
  fold_.add(record);
}

void QuickFold::release_for(std::string_view agent, Id message) {
  const auto known = by_name_.find(agent);
  if (known == by_name_.end()) return;
  Held& own = known->second;
  release_tasks(own);
  while (message && !own.waiting.empty() && !own.past->mail.contains(message))
    release(own, own.waiting.pop());
}

QuickFold::Held& QuickFold::held(std::string_view name) {
  const auto known = by_name_.find(name);
  if (known != by_name_.end()) return known->second;
  return by_name_.emplace(name, Held{name, &fold_.agent(name)}).first->second;
}

QuickFold::Held& QuickFold::held(ShortHead head) {
  if (head.number() < by_number_.size() && by_number_[head.number()] != nullptr) [[likely]]
    return *by_number_[head.number()];
  Held& agent = held(glossary_->agent(head.number()));
  by_number_.resize(std::max<std::size_t>(by_number_.size(), head.number() + 1));
  by_number_[head.number()] = &agent;
  return agent;
}

QuickFold::Parties& QuickFold::parties(std::size_t route) {
  if (route < routes_.size() && routes_[route].is_known) [[likely]]
    return routes_[route];
  const RouteText& text = glossary_->route(route);
  routes_.resize(std::max(routes_.size(), route + 1));
  routes_[route].is_known = true;
  for (const std::string_view name : text.receivers)
    routes_[route].receivers.push_back(&held(name));
  return routes_[route];
}

void QuickFold::release(const Held& agent, Letter letter) {
  kernel::MessagePtr& message = released_[letter.place];
  if (!message) {
    const auto size = fixed_at<std::uint32_t>(posts_, letter.place);
    const RawRecord record{std::string_view(posts_).substr(letter.place + sizeof size, size),
                           glossary_.get()};
    message = Fold::message_of(record.as<Accepted>());
  }
  agent.past->mail.emplace(message->id(), kernel::AgentPast::Mail{letter.serial, message});
}

void QuickFold::release_tasks(Held& agent) {
  for (std::size_t i = 0; i < agent.tasks.size(); ++i) {
    const Task& task = agent.tasks[i];
    const Id id = glossary_->id_of({0, task.letter.steps});
    release(agent, task.letter);
    fold_.take({id, agent.name, PLUGBAY_MAIL, {}});
    const std::size_t end =
        i + 1 < agent.tasks.size() ? agent.tasks[i + 1].first_send : agent.sends.size();
    for (std::size_t send = task.first_send; send < end; ++send)
      Fold::note_send(*agent.past, kernel::HostCall::send, glossary_->id_of({0, agent.sends[send]}),
                      {Occasion::take});
    if (task.is_handled) fold_.finish(agent.name, id, false);
  }
  agent.tasks.clear();
  agent.sends.clear();
}

void QuickFold::release_all() {
  for (auto& [name, agent] : by_name_) {
    release_tasks(agent);
    while (!agent.waiting.empty()) release(agent, agent.waiting.pop());
  }
  by_name_.clear();
  by_number_.clear();
  routes_.clear();
  posts_.clear();
  released_.clear();
}

}  // namespace plugbay::journal
