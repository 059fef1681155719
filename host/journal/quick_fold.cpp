#include "journal/quick_fold.hpp"

#include <fmt/format.h>

namespace plugbay::journal {
namespace {

// Mail that waits longer than this is released.
constexpr std::size_t most_segments_held = 8;
constexpr std::size_t most_bytes_held = 4U << 20U;

[[noreturn, gnu::noinline]] void refuse_record(Position after, const Error& why) {
  throw Error(Status::journal_failed,
              fmt::format("{} is damaged before byte {}: {}", after.segment.file_name(),
                          after.offset, why.what()));
}

}  // namespace

using kernel::Occasion;

[[gnu::flatten]] std::optional<Position> QuickFold::read(Reader& reader) {
  Position end;
  for (std::string_view record; !(record = reader.next_stored()).empty();) {
    try {
      if (reader.glossary() != glossary_) begin_segment(*reader.glossary());
      if (fold_.is_inside_send() || !add_short(record)) add_long(record);
    } catch (const Error& error) {
      refuse_record(reader.position(), error);
    }
    if (!fold_.is_inside_send()) end = reader.position();
  }
  return end == Position() ? std::nullopt : std::optional(end);
}

kernel::Past QuickFold::finish() && {
  while (!posts_.empty()) release_oldest_posts();
  return std::move(fold_.past);
}

bool QuickFold::add_short(std::string_view record) {
  const RecordKind kind = RawRecord{record}.stored_kind();
  if (kind == RecordKind::moved_on) {
    const auto both = fixed_at<MovedOn>(record);
    handle(both.handled());
    take(both.taken());
  } else if (kind == RecordKind::short_accepted) {
    post(record);
  } else if (kind == RecordKind::short_taken) {
    take(fixed_at<ShortHead>(record));
  } else if (kind == RecordKind::short_handled) {
    handle(fixed_at<ShortHead>(record));
  } else {
    return false;
  }
  return true;
}

void QuickFold::post(std::string_view record) {
  const auto post = fixed_at<PostHead>(record);
  const std::uint32_t number = post.head.number();
  Parties& route =
      number < routes_.size() && routes_[number].is_known ? routes_[number] : number_route(number);
  if (post.occasion() != Occasion::other) {
    if (route.sender == nullptr) route.sender = &sender_of(number);
    if (post.occasion() == Occasion::take && !route.sender->tasks.empty()) {
      route.sender->sends.push_back(glossary_->id_of(post.head));
    } else if (post.occasion() == Occasion::take && route.sender->past->last_take_is_open) {
      route.sender->past->takes.back().add_send(glossary_->id_of(post.head));
    } else {
      note_send_outside(*route.sender, post, record);
    }
  }
  if (route.receivers.empty()) return;
  const std::uint32_t place = posts_.back().keep(record);
  const std::uint64_t low_half = glossary_->low_half_of(post.head);
  for (Held* receiver : route.receivers)
    receiver->waiting.push({++fold_.past.serial, low_half, last_posts_, place});
}

std::uint32_t QuickFold::Posts::keep(std::string_view record) {
  const auto size = static_cast<std::uint32_t>(record.size());
  const std::size_t place = std::exchange(used, used + sizeof size + size);
  if (used > records.size()) [[unlikely]]
    records.resize(used + used / 4);
  std::memcpy(&records[place], &size, sizeof size);
  std::memcpy(&records[place + sizeof size], record.data(), size);
  return static_cast<std::uint32_t>(place);
}

// Outside the tasks that are held.
[[gnu::noinline]] void QuickFold::note_send_outside(Held& sender, const PostHead& post,
                                                    std::string_view record) {
  release_tasks(sender);
  const auto mark = post.has_mark() ? fixed_at<std::uint64_t>(record, sizeof post) : 0;
  Fold::note_send(*sender.past, kernel::HostCall::send, glossary_->id_of(post.head),
                  {post.occasion(), mark});
}

void QuickFold::take(ShortHead head) {
  Held& agent = held(head);
  if (agent.waiting.empty() || agent.waiting.front().low_half != glossary_->low_half_of(head) ||
      agent.is_at_work || !(agent.may_take || prepare_to_take(agent)))
    return add_long(head.bytes());
  agent.tasks.push_back({agent.waiting.pop(), agent.sends.size()});
  agent.is_at_work = true;
}

// Does what every take does. Only a record that goes to the Fold can undo it.
[[gnu::noinline]] bool QuickFold::prepare_to_take(Held& agent) {
  agent.is_fed_again = agent.past->is_fed_again();
  if (!agent.is_fed_again && !agent.past->takes.empty()) return false;
  agent.past->last_take_is_open = false;
  agent.past->echoes.of(Occasion::closing).clear();
  return agent.may_take = true;
}

void QuickFold::handle(ShortHead head) {
  Held& agent = held(head);
  if (!agent.is_at_work || agent.tasks.back().letter.low_half != glossary_->low_half_of(head))
    return add_long(head.bytes());
  agent.is_at_work = false;
  if (agent.is_fed_again) return;  // then the task is needed until the next snapshot
  agent.tasks.clear();
  agent.sends.clear();
}

// The Fold must first be told of all that this record could depend on.
[[gnu::noinline]] void QuickFold::add_long(std::string_view bytes) {
  const RawRecord record{bytes, glossary_};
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
    const kernel::Note note = record.as<Noted>().note;
    release_for(note.agent, note.kind == kernel::Note::Kind::requeued ? note.id : plugbay_id{});
  } else if (record.is<Snapshot>()) {
    const std::string_view name = record.as<Snapshot>().agent;
    if (const auto known = by_name_.find(name);
        known != by_name_.end() && !known->second->is_at_work) {
      known->second->tasks.clear();
      known->second->sends.clear();
    }
    release_for(name, {});
  }
  fold_.add(record);
}

[[gnu::noinline]] void QuickFold::begin_segment(const Glossary& glossary) {
  std::size_t bytes = 0;
  for (const Posts& each : posts_) bytes += each.used;
  while (posts_.size() >= most_segments_held || (bytes > most_bytes_held && !posts_.empty())) {
    bytes -= posts_.front().used;
    release_oldest_posts();
  }
  last_posts_ = static_cast<std::uint32_t>(first_posts_ + posts_.size());
  posts_.push_back({glossary.shared_from_this(), std::move(spare_)});
  glossary_ = &glossary;
  by_number_.clear();
  routes_.clear();
}

[[gnu::noinline]] QuickFold::Held& QuickFold::held(std::string_view name) {
  const auto known = by_name_.find(name);
  if (known != by_name_.end()) return *known->second;
  Held& agent = agents_.emplace_back(Held{std::string(name), &fold_.agent(name)});
  by_name_.emplace(agent.name, &agent);
  return agent;
}

QuickFold::Held& QuickFold::held(ShortHead head) {
  const std::uint32_t number = head.number();
  return number < by_number_.size() && by_number_[number] != nullptr ? *by_number_[number]
                                                                     : number_agent(number);
}

[[gnu::noinline]] QuickFold::Held& QuickFold::number_agent(std::uint32_t number) {
  Held& agent = held(glossary_->agent(number));
  by_number_.resize(std::max<std::size_t>(by_number_.size(), number + 1));
  return *(by_number_[number] = &agent);
}

[[gnu::noinline]] QuickFold::Parties& QuickFold::number_route(std::uint32_t number) {
  const RouteText text = glossary_->route(number);
  routes_.resize(std::max<std::size_t>(routes_.size(), number + 1));
  Parties& route = routes_[number];
  for (const std::string_view name : text.receivers) route.receivers.push_back(&held(name));
  route.is_known = true;
  return route;
}

[[gnu::noinline]] QuickFold::Held& QuickFold::sender_of(std::uint32_t route) {
  return held(glossary_->route(route).from);
}

Id QuickFold::release(const Held& agent, Letter letter) {
  Posts& posts = posts_[letter.posts - first_posts_];
  kernel::MessagePtr& message = posts.released[letter.place];
  if (!message) {
    const auto size = fixed_at<std::uint32_t>(posts.records, letter.place);
    const RawRecord record{std::string_view(posts.records).substr(letter.place + sizeof size, size),
                           posts.glossary.get()};
    message = Fold::message_of(record.as<Accepted>());
  }
  agent.past->mail.emplace(message->id(), kernel::AgentPast::Mail{letter.serial, message});
  return message->id();
}

void QuickFold::release_for(std::string_view agent, Id message) {
  const auto known = by_name_.find(agent);
  if (known == by_name_.end()) return;
  Held& own = *known->second;
  release_tasks(own);
  while (message && !own.waiting.empty() && !own.past->mail.contains(message))
    release(own, own.waiting.pop());
}

void QuickFold::release_tasks(Held& agent) {
  for (std::size_t i = 0; i < agent.tasks.size(); ++i) {
    const bool is_last = i + 1 == agent.tasks.size();
    const Id id = release(agent, agent.tasks[i].letter);
    fold_.take({id, agent.name, PLUGBAY_MAIL, {}});
    const std::size_t end = is_last ? agent.sends.size() : agent.tasks[i + 1].first_send;
    for (std::size_t send = agent.tasks[i].first_send; send < end; ++send)
      Fold::note_send(*agent.past, kernel::HostCall::send, agent.sends[send], {Occasion::take});
    if (!is_last || !agent.is_at_work) fold_.finish(agent.name, id, false);
  }
  agent.tasks.clear();
  agent.sends.clear();
  agent.is_at_work = agent.may_take = false;
}

void QuickFold::release_oldest_posts() {
  for (Held& agent : agents_) {
    if (!agent.tasks.empty() && agent.tasks.front().letter.posts == first_posts_)
      release_tasks(agent);
    while (!agent.waiting.empty() && agent.waiting.front().posts == first_posts_)
      release(agent, agent.waiting.pop());
  }
  spare_ = std::move(posts_.front().records);
  posts_.pop_front();
  ++first_posts_;
}

}  // namespace plugbay::journal
