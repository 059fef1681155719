// The model reasons first, and then answers with that reasoning before it.
#include "reasoners/reasoner/strategies.hpp"

namespace reasoning {

Task<Reply> chain_of_thought(const Work& work) {
  agency::Turns messages =
      work.with("Think this through step by step, and write down your reasoning.");
  const Task<std::string> thinking =
      work.thinker.complete(messages, {}, work.thinker.aside("thought"));
  const std::string thought = co_await thinking;
  work.voice.step("thought", {{"text", thought}});

  messages.push_back({"assistant", thought});
  messages.push_back({"user", "Now give your final answer alone, without the reasoning."});
  const Task<std::string> answering =
      work.thinker.complete(std::move(messages), work.settings.answer_schema, work.aloud());
  std::string answer = co_await answering;
  co_return work.conclude(std::move(answer));
}

}  // namespace reasoning
