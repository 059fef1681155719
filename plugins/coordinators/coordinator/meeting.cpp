#include "coordinators/coordinator/meeting.hpp"

#include <plugbay/group.hpp>
#include <set>

#include "common/text.hpp"

namespace coordination {

void Settings::describe(plugbay::Fields<Settings>& fields) {
  using S = Settings;
  fields.required("pattern", &S::pattern)
      .one_of({"sequential", "parallel", "consensus", "debate", "manager", "handoff"});
  fields.required("members", &S::members).set("minItems", 1).set("maxItems", 1000);
  fields.optional("on_failure", &S::on_failure, "When a member fails or times out")
      .one_of({"fail", "skip"});
  fields.optional("timeout", &S::timeout, "For each member's answer");
  fields.optional("min_answers", &S::min_answers, "How many must answer, if some are skipped")
      .min(1);
  fields.optional("judge", &S::judge, "Makes one answer of several");
  fields.optional("model", &S::model, "With which a manager delegates");
  fields.optional("instructions", &S::instructions, "For the judge, or the manager's model");
  fields.optional("rounds", &S::rounds, "Of a debate (2), or of votes (1)").min(1).max(100);
  fields.optional("quorum", &S::quorum, "The votes needed; by default, over half the members")
      .min(1);
  fields.optional("max_steps", &S::max_steps, "The most hand-offs, or calls of a manager's model")
      .min(1);
}

void Settings::check(plugbay::Mistakes& mistakes) const {
  const auto only_for = [&](const char* key, bool is_given,
                            const std::set<std::string_view>& patterns) {
    if (is_given && !patterns.contains(pattern))
      mistakes.add({key}, "it is only for " + common::joined(patterns, ", "));
  };
  only_for("judge", !judge.empty(), {"parallel", "consensus", "debate"});
  only_for("model", !model.empty(), {"manager"});
  only_for("rounds", rounds.has_value(), {"consensus", "debate"});
  only_for("quorum", quorum.has_value(), {"consensus"});
  if (pattern == "debate" && judge.empty()) mistakes.add({"pattern"}, "a debate needs a judge");
  if (quorum > members.size()) mistakes.add({"quorum"}, "it is more than there are members");
  if (min_answers > members.size())
    mistakes.add({"min_answers"}, "it is more than there are members");
  if (pattern != "sequential" &&
      std::set<std::string>(members.begin(), members.end()).size() < members.size())
    mistakes.add({"members"}, "one is listed twice");
}

Task<> Meeting::ask(Contribution& of, plugbay::Payload payload, bool speaks) {
  try {
    // What has been said cannot be taken back, so one who may be skipped does not stream.
    auto* const listener = speaks && !settings.skips_failures() ? &voice : nullptr;
    Reply reply = co_await plugbay::reasoner::ask(ctx, of.member, payload, setting,
                                                  settings.timeout, listener);
    if (!speaks) voice.aside(of.member, reply.text + "\n");
    of.reply = std::move(reply);
  } catch (const plugbay::Error& error) {
    if (!settings.skips_failures()) throw;
    of.failure = common::with_valid_utf8(error.what());
    voice.step("skip", {{"member", of.member}, {"error", of.failure}});
  }
}

Task<Contributions> Meeting::ask_all(
    const std::function<plugbay::Payload(const std::string&)>& payload_for) {
  Contributions all;
  for (const std::string& member : settings.members) all.push_back({member});
  plugbay::Group asking(ctx);
  for (Contribution& each : all) asking.start(ask(each, payload_for(each.member)));
  co_await asking.all();
  require_answers(all);
  co_return all;
}

void Meeting::require_answers(const Contributions& all) const {
  std::vector<std::string_view> failures;
  for (const Contribution& each : all) {
    if (!each.reply) failures.emplace_back(each.failure);
  }
  if (all.size() - failures.size() >= settings.min_answers) return;
  throw plugbay::Error(plugbay::Status::failed,
                       "too few members answered: " + common::joined(failures, "; "));
}

Task<Reply> Meeting::ask_judge(const std::string& brief, const std::string& material) {
  const std::string text = (settings.instructions.empty() ? brief : settings.instructions) +
                           "\n\nThe question:\n" + std::string(question.text()) + "\n\n" + material;
  plugbay::reasoner::Setting alone;
  alone.history = setting.history;
  const plugbay::Payload payload(text);
  co_return co_await plugbay::reasoner::ask(ctx, settings.judge, payload, alone, settings.timeout,
                                            &voice);
}

std::string minutes_of(const Contributions& all) {
  std::string minutes;
  for (const Contribution& each : all) {
    if (each.reply) minutes += "[" + each.member + "]\n" + each.reply->text + "\n\n";
  }
  return minutes;
}

}  // namespace coordination
