// The patterns in which someone chooses who is to answer.
#include <map>
#include <set>

#include "common/agency/thinker.hpp"
#include "common/text.hpp"
#include "coordinators/coordinator/meeting.hpp"

namespace coordination {
namespace {

using plugbay::Error;
using plugbay::Profile;
using plugbay::Status;

bool mentions(const std::string& text, const std::string& word) {
  const auto is_letter = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    if (!is_letter(at - 1) && !is_letter(at + word.size())) return true;
  }
  return false;
}

// Those with the task's type as a tag; or for a task without one, by how many tags its text names.
Contributions capable_of(const Meeting& meeting) {
  const std::string_view type = meeting.question.name();
  const std::string text = common::lower(meeting.question.text());
  std::multimap<std::ptrdiff_t, std::string, std::greater<>> ranked;
  std::set<std::string> all_tags;
  for (const std::string& member : meeting.settings.members) {
    const Profile profile(meeting.ctx, member);
    const std::vector<std::string> tags = profile.tags();
    all_tags.insert(tags.begin(), tags.end());
    const std::ptrdiff_t fit =
        type.empty()
            ? std::ranges::count_if(
                  tags, [&](const auto& tag) { return mentions(text, common::lower(tag)); })
            : static_cast<std::ptrdiff_t>(profile.can(type));
    if (fit > 0) ranked.emplace(fit, member);
  }
  if (ranked.empty()) {
    throw Error(Status::not_found,
                "no member has a tag that is the task's type or a word in it; their tags are: " +
                    common::joined(all_tags, ", "));
  }
  Contributions capable;
  for (const auto& [fit, member] : ranked) capable.push_back({member});
  return capable;
}

Task<Reply> manage_by_tags(Meeting& meeting) {
  Contributions capable = capable_of(meeting);
  for (Contribution& each : capable) {
    meeting.voice.step("delegate", {{"member", each.member}});
    co_await meeting.ask(each, meeting.question, true);
    if (each.reply) co_return *each.reply;
  }
  throw std::runtime_error("every capable member failed; the last: " + capable.back().failure);
}

Task<Reply> manage_by_model(Meeting& meeting) {
  const Settings& settings = meeting.settings;
  agency::Toolbox members;
  members.timeout = settings.timeout;
  for (const std::string& member : settings.members) members.add(Profile(meeting.ctx, member));
  agency::Thinker thinker(meeting.ctx, meeting.voice,
                          {.model = settings.model,
                           .max_steps = settings.max_steps,
                           .fails_with_a_tool = !settings.skips_failures()});
  agency::Turns messages{
      {"system",
       "You manage a team. Give each part of the task to the member whose capabilities fit it, and "
       "then answer from what they report. " +
           settings.instructions}};
  for (const auto& [role, content] : meeting.setting.history) messages.push_back({role, content});
  messages.push_back({"user", common::with_valid_utf8(meeting.question.text())});
  const Task<Reply> managing = thinker.act(messages, members, {}, thinker.aloud());
  co_return co_await managing;
}

}  // namespace

Task<Reply> manage(Meeting& meeting) {
  return meeting.settings.model.empty() ? manage_by_tags(meeting) : manage_by_model(meeting);
}

Task<Reply> hand_off(Meeting& meeting, std::string& holder) {
  std::vector<plugbay::reasoner::Colleague> team;
  team.reserve(meeting.settings.members.size());
  for (const std::string& member : meeting.settings.members)
    team.push_back({member, std::string(Profile(meeting.ctx, member).description())});
  const auto is_holder = [&holder](const auto& each) { return each.name == holder; };
  if (std::ranges::none_of(team, is_holder)) holder = team.front().name;
  std::string notes;
  for (std::size_t handoffs = 0; handoffs <= meeting.settings.max_steps; ++handoffs) {
    meeting.setting.handoff = team;
    std::erase_if(meeting.setting.handoff, is_holder);
    const std::string noted = std::string(meeting.question.text()) + notes;
    const plugbay::Payload payload = notes.empty() ? plugbay::Payload(meeting.question) : noted;
    Contribution turn{holder};
    co_await meeting.ask(turn, payload, true);
    if (!turn.reply) {
      std::erase_if(team, is_holder);
      if (team.empty()) throw std::runtime_error("every member failed; the last: " + turn.failure);
      holder = team.front().name;
      continue;
    }
    const auto handoff = plugbay::coordinator::Handoff::in(*turn.reply);
    if (!handoff) co_return *turn.reply;
    meeting.voice.step("handoff", {{"from", holder}, {"to", handoff->to}});
    meeting.voice.aside("handoff", holder + " -> " + handoff->to + "\n");
    if (!handoff->note.empty()) notes += "\n\nA note from " + holder + ": " + handoff->note;
    holder = handoff->to;
    if (std::ranges::none_of(team, is_holder))
      common::refuse(turn.member + " handed over to " + common::quoted(holder) +
                     ", which is no member");
  }
  throw Error(Status::over_budget, "it reached its limit of " +
                                       std::to_string(meeting.settings.max_steps) +
                                       " hand-offs without an answer; max_steps raises it");
}

}  // namespace coordination
