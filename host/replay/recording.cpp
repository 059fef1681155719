#include "replay/recording.hpp"

#include <fmt/format.h>

#include "journal/entry.hpp"
#include "journal/fold.hpp"
#include "text/text.hpp"

namespace plugbay::replay {
namespace {

using journal::RawRecord;
using kernel::HostCall;
using kernel::Note;
using kernel::Occasion;

constexpr std::size_t most_opening_calls = 100'000;

RecordedCall call_of(const journal::Accepted& record) {
  const plugbay_message& message = record.message;
  Output output;
  output.is_reply = message.kind == PLUGBAY_REPLY;
  std::string_view payload = view(message.payload);
  // The last reply of a stream is journaled with the parts before it joined on.
  if (output.is_reply && record.provenance.mark < payload.size())
    payload.remove_prefix(payload.size() - record.provenance.mark);
  output.address = record.provenance.address;
  output.name = view(message.name);
  output.payload = payload;
  output.metadata = view(message.metadata);
  output.content = message.content;
  output.priority = message.priority;
  output.status = message.status;
  output.flags = message.origin.flags & (PLUGBAY_REQUEST | PLUGBAY_PART);
  return {{output.is_reply ? HostCall::reply : HostCall::send, Status::ok, message.origin.id},
          std::move(output)};
}

// Picks out the agent's calls. A send counts once, however many addresses it had.
class OwnCalls {
 public:
  explicit OwnCalls(std::string_view agent) : agent_(agent) {}

  std::optional<std::pair<Occasion, RecordedCall>> in(RawRecord record) {
    if (record.is<journal::Answered>()) {
      auto answered = record.as<journal::Answered>();
      if (answered.agent == agent_)
        return std::pair(answered.occasion, RecordedCall{std::move(answered.answer)});
    } else if (record.is<journal::Accepted>()) {
      const auto accepted = record.as<journal::Accepted>();
      const bool is_first = !std::exchange(inside_send_, accepted.following > 0);
      if (is_first && view(accepted.message.from) == agent_)
        return std::pair(accepted.provenance.occasion, call_of(accepted));
    }
    return std::nullopt;
  }

 private:
  std::string_view agent_;
  bool inside_send_ = false;
};

// What the second pass must know in advance.
struct Survey {
  std::set<Id> forgotten;
  std::size_t deliveries = 0;
  std::deque<RecordedCall> opening;
  journal::Position end;
};

Survey survey(journal::Reader reader, const std::string& agent) {
  Survey found;
  OwnCalls own(agent);
  unsigned starts = 0;
  while (const auto record = reader.next()) {
    found.end = reader.position();
    if (auto call = own.in(*record)) {
      const bool is_opening = call->first == Occasion::opening || call->first == Occasion::loose;
      if (is_opening && starts <= 1 && found.opening.size() < most_opening_calls)
        found.opening.push_back(std::move(call->second));
    } else if (record->is<journal::Taken>()) {
      found.deliveries += record->as<journal::Taken>().agent == agent ? 1 : 0;
    } else if (record->is<journal::Noted>()) {
      const Note note = record->as<journal::Noted>().note;
      if (note.agent == agent && note.kind == Note::Kind::forgotten)
        found.forgotten.insert(note.id);
      if (note.agent == agent &&
          (note.kind == Note::Kind::started || note.kind == Note::Kind::resumed))
        ++starts;
    }
  }
  return found;
}

class Player {
 public:
  Player(kernel::Past base, Survey survey, const Selection& selection,
         const std::function<bool(Step&)>& visit)
      : fold_(std::move(base)),
        survey_(std::move(survey)),
        name_(selection.agent),
        own_(name_),
        visit_(visit),
        skipped_(survey_.deliveries - std::min(survey_.deliveries, selection.recent)) {}

  void play(journal::Reader reader) {
    while (going_) {
      const auto record = reader.next();
      if (!record || reader.position() > survey_.end) break;
      if (record->is<journal::Taken>() && record->as<journal::Taken>().agent == name_) {
        take(*record);
      } else {
        fold_.add(*record);
        follow(*record);
      }
    }
    // One that was given nothing still has what it sent as it started.
    if (!has_begun_ && knows_agent()) begin();
    if (present_)
      present_->may_be_cut_short =
          past().mail.contains(present_->cause.id) || !Id(present_->cause.id);
    hand_over();
  }

  bool knows_agent() {
    return fold_.past.agents.contains(name_) && (has_begun_ || !past().has(kernel::runs_elsewhere));
  }

 private:
  kernel::AgentPast& past() { return fold_.past.agents[name_]; }

  void emit(Step step) { going_ = going_ && visit_(step); }

  void hand_over() {
    if (present_) emit(std::move(*present_));
    present_.reset();
  }

  // From the last snapshot, by way of what the fold still holds.
  void begin() {
    const bool is_first = !std::exchange(has_begun_, true) && is_whole_;
    Beginning beginning{is_first ? first_state_ : past().state, is_first ? 0 : past().generation,
                        survey_.opening, is_first};
    emit(std::move(beginning));
    for (const kernel::Take& take : is_first ? first_takes_ : past().takes) {
      if (survey_.forgotten.contains(take.cause.id)) continue;
      Delivery delivery{take.message, take.cause, {}, false};
      for (const kernel::HostAnswer& answer : take.answers) {
        for (std::uint32_t place = 0; place <= answer.more_sends; ++place)
          delivery.calls.push_back({answer.nth(place)});
      }
      emit(std::move(delivery));
    }
    must_begin_ = false;
  }

  void take(RawRecord record) {
    hand_over();
    const bool is_skipped = skipped_ > 0;
    if (is_skipped) {
      --skipped_;
      is_whole_ = false;
    } else if (must_begin_) {
      begin();
    }
    fold_.add(record);
    if (is_skipped || !past().last_take_is_open) return;
    const kernel::Take& take = past().takes.back();
    // An interrupt or a crash cut it short at a point that the journal does not show.
    was_disturbed_ = was_disturbed_ || survey_.forgotten.contains(take.cause.id);
    if (!survey_.forgotten.contains(take.cause.id))
      present_ = Delivery{.message = take.message, .cause = take.cause, .build = past().build};
  }

  void follow(RawRecord record) {
    if (auto call = own_.in(record)) {
      if (present_ && call->first == Occasion::take)
        present_->calls.push_back(std::move(call->second));
    } else if (record.is<journal::Buried>() && present_) {
      const auto buried = record.as<journal::Buried>();
      present_->failed =
          present_->failed || (buried.agent == name_ && buried.message == Id(present_->cause.id));
    } else if (record.is<journal::Snapshot>()) {
      const auto snapshot = record.as<journal::Snapshot>();
      if (snapshot.agent == name_ && (snapshot.is_break || std::exchange(was_disturbed_, false)))
        must_begin_ = true;
    } else if (record.is<journal::Noted>()) {
      const Note note = record.as<journal::Noted>().note;
      const bool starts = note.kind == Note::Kind::started || note.kind == Note::Kind::resumed;
      if (note.agent != name_ || !starts || past().has(kernel::runs_elsewhere)) return;
      // Without saved state, a new instance remembers nothing.
      must_begin_ = must_begin_ || !past().has(kernel::saves);
      if (note.kind == Note::Kind::started && ++starts_ == 1 && !has_begun_ && note.second == 0) {
        is_whole_ = true;
        first_state_ = past().state;
        first_takes_ = past().takes;
      }
    }
  }

  journal::Fold fold_;
  Survey survey_;
  std::string name_;
  OwnCalls own_;
  const std::function<bool(Step&)>& visit_;
  std::size_t skipped_;
  std::optional<Delivery> present_;
  // What it carried over from an earlier run.
  std::optional<kernel::SavedState> first_state_;
  std::deque<kernel::Take> first_takes_;
  unsigned starts_ = 0;
  bool going_ = true;
  bool must_begin_ = true;
  bool has_begun_ = false;
  bool is_whole_ = false;  // the recording has the agent from its first start
  bool was_disturbed_ = false;
};

}  // namespace

std::string Output::text() const {
  plugbay_message message{};
  message.content = content;
  message.name = to_abi(name);
  message.payload = to_abi(payload);
  std::string what =
      !is_reply ? fmt::format("{} to {}", (flags & PLUGBAY_REQUEST) != 0 ? "request" : "send",
                              text::printable(address))
      : status != PLUGBAY_OK ? fmt::format("error ({})", name_of(static_cast<Status>(status)))
      : (flags & PLUGBAY_PART) != 0 ? "part"
                                    : "reply";
  if (priority != PLUGBAY_NORMAL) what += fmt::format(", {}", journal::priority_name(priority));
  if (content != PLUGBAY_TEXT) what += fmt::format(", {}", journal::content_name(content));
  if (!metadata.empty()) what += ", " + text::printable(text::shortened(metadata, 100));
  return what + ": " + journal::summary(message, 200);
}

bool read_recording(const journal::Source& history, const journal::RunFiles* files, bool live,
                    const Selection& selection, const std::function<bool(Step&)>& visit) {
  journal::Base base = files != nullptr ? files->read_base() : journal::Base();
  const journal::Reader::Options options{.run = files != nullptr ? files->run : 0,
                                         .after = base.covered,
                                         .must_be_whole = true,
                                         .live = live};
  Survey found = survey({history, options}, selection.agent);
  Player player(std::move(base.past), std::move(found), selection, visit);
  player.play({history, options});
  return player.knows_agent();
}

}  // namespace plugbay::replay
