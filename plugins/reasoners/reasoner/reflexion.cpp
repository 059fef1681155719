// Attempt, critique, remember the lesson, and try again.
#include "common/text.hpp"
#include "reasoners/reasoner/strategies.hpp"

namespace reasoning {
namespace {

constexpr std::size_t lessons_recalled = 3;

bool accepts(std::string_view critique) {
  const std::string words = common::lower(common::trimmed(critique, " \t\r\n*#\"'`"));
  return words.starts_with("pass") &&
         (words.size() == 4 || std::isalpha(static_cast<unsigned char>(words[4])) == 0);
}

Task<std::string> criticise(const Work& work, const std::string& attempt) {
  const std::string brief =
      "An attempt at an answer:\n" + attempt +
      "\n\nIf it is right and complete, reply PASS. If not, reply FAIL, and then say what to do "
      "differently next time.";
  if (work.settings.critic.empty()) {
    const Task<std::string> judging = work.thinker.complete(work.with(brief));
    co_return co_await judging;
  }
  const std::string whole = work.question + "\n\n" + brief;
  const plugbay::Message verdict = co_await work.ctx.ask(work.settings.critic, whole);
  co_return common::with_valid_utf8(verdict.text());
}

}  // namespace

Task<Reply> reflexion(const Work& work) {
  std::string lessons;
  if (work.lessons != nullptr) {
    const auto earlier = co_await work.lessons->search(work.question, lessons_recalled);
    for (const plugbay::memory::Item& item : earlier) lessons += "- " + item.text + "\n";
  }
  for (std::size_t number = 1;; ++number) {
    agency::Turns messages = work.messages;
    if (!lessons.empty()) messages = work.with("Lessons from earlier attempts:\n" + lessons);
    const Task<Reply> trying = work.thinker.act(messages, work.tools, work.settings.answer_schema,
                                                work.thinker.aside("attempt"));
    Reply attempt = co_await trying;
    if (plugbay::coordinator::Handoff::in(attempt)) co_return attempt;
    work.voice.step("attempt", {{"number", number}, {"text", attempt.text}});

    const std::string critique = co_await criticise(work, attempt.text);
    const bool is_accepted = accepts(critique);
    work.voice.step("critique", {{"accepted", is_accepted}, {"text", critique}});
    work.voice.aside("critique", critique + "\n");
    if (!is_accepted && work.lessons != nullptr) {
      const plugbay::memory::Item lesson{"On " + common::quoted(work.question) + ": " + critique};
      co_await work.lessons->store(lesson);
    }
    if (is_accepted || number == work.settings.attempts) {
      if (!is_accepted) work.ctx.warn("no attempt passed its critique, so the last is the answer");
      co_return work.conclude(std::move(attempt.text));
    }
    lessons += "- The attempt " + common::quoted(attempt.text) + " was judged: " + critique + "\n";
  }
}

}  // namespace reasoning
