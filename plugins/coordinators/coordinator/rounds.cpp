// The patterns in which every member has its say.
#include <map>

#include "common/text.hpp"
#include "coordinators/coordinator/meeting.hpp"

namespace coordination {
namespace {

using plugbay::Payload;

// "Yes." and "yes" are one vote.
std::string ballot_of(const Reply& reply) {
  std::string ballot;
  const std::string text =
      reply.content == plugbay::Content::json ? plugbay::to_text(reply.value()) : reply.text;
  for (const char c : common::lower(common::trimmed(text, " \t\r\n*\"'`"))) {
    const bool is_space = std::isspace(static_cast<unsigned char>(c)) != 0;
    if (!is_space || !ballot.ends_with(' ')) ballot += is_space ? ' ' : c;
  }
  return ballot.substr(0, ballot.find_last_not_of(".!*\"'`") + 1);
}

// Null if none has a quorum, or two are level.
const Reply* winner_of(Meeting& meeting, const Contributions& votes) {
  std::map<std::string, std::vector<const Reply*>> piles;
  for (const Contribution& vote : votes) {
    if (vote.reply) piles[ballot_of(*vote.reply)].push_back(&*vote.reply);
  }
  std::size_t most = 0;
  const Reply* winner = nullptr;
  for (const auto& [ballot, pile] : piles) {
    if (pile.size() >= most) winner = pile.size() > most ? pile.front() : nullptr;
    most = std::max(most, pile.size());
  }
  meeting.voice.step("vote", {{"most", most}, {"of", votes.size()}});
  return most >= meeting.settings.quorum.value_or(votes.size() / 2 + 1) ? winner : nullptr;
}

}  // namespace

Task<Reply> sequential(Meeting& meeting) {
  Reply latest{std::string(meeting.question.text()), meeting.question.content()};
  if (latest.content == plugbay::Content::event) latest.content = plugbay::Content::text;
  Contributions all;
  for (const std::string& member : meeting.settings.members) {
    Contribution& each = all.emplace_back(Contribution{member});
    co_await meeting.ask(each, latest.payload(), all.size() == meeting.settings.members.size());
    if (each.reply) latest = *each.reply;
  }
  meeting.require_answers(all);
  co_return latest;
}

Task<Reply> parallel(Meeting& meeting) {
  const std::function same = [&](const std::string&) -> Payload { return meeting.question; };
  const Contributions all = co_await meeting.ask_all(same);
  if (!meeting.settings.judge.empty()) {
    const std::string brief = "Combine these answers into one.";
    const std::string minutes = minutes_of(all);
    co_return co_await meeting.ask_judge(brief, minutes);
  }
  plugbay::coordinator::Gathering gathering;
  for (const Contribution& each : all) {
    if (!each.reply) {
      gathering.failures[each.member] = each.failure;
      continue;
    }
    const Reply valid{common::with_valid_utf8(each.reply->text), each.reply->content};
    gathering.answers[each.member] = valid.value();
  }
  co_return gathering.reply();
}

Task<Reply> consensus(Meeting& meeting) {
  meeting.setting.session.clear();
  std::string minutes;
  const std::function ballot_paper = [&](const std::string&) -> Payload {
    if (minutes.empty()) return meeting.question;
    return std::string(meeting.question.text()) + "\n\nThe last vote did not agree:\n\n" + minutes +
           "Think again, and give your answer alone.";
  };
  for (std::size_t round = 0; round < meeting.settings.rounds.value_or(1); ++round) {
    const Contributions votes = co_await meeting.ask_all(ballot_paper);
    if (const Reply* winner = winner_of(meeting, votes)) co_return *winner;
    minutes = minutes_of(votes);
  }
  if (meeting.settings.judge.empty())
    throw std::runtime_error("the members reached no consensus: " + common::quoted(minutes));
  const std::string brief = "These answers disagree. Give the right one alone.";
  co_return co_await meeting.ask_judge(brief, minutes);
}

Task<Reply> debate(Meeting& meeting) {
  meeting.setting.session.clear();
  std::string minutes;
  const std::function floor = [&](const std::string& member) -> Payload {
    if (minutes.empty()) return meeting.question;
    return std::string(meeting.question.text()) + "\n\nThe debate so far:\n\n" + minutes +
           "You are " + member + ". Answer the others' points, and make your case.";
  };
  for (std::size_t round = 1; round <= meeting.settings.rounds.value_or(2); ++round) {
    const Contributions speeches = co_await meeting.ask_all(floor);
    minutes += "Round " + std::to_string(round) + "\n\n" + minutes_of(speeches);
    meeting.voice.step("round", {{"number", round}});
  }
  const std::string brief = "Judge this debate. Give your verdict on the question, and why.";
  co_return co_await meeting.ask_judge(brief, minutes);
}

}  // namespace coordination
