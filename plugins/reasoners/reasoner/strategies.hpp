#pragma once

#include "common/agency/thinker.hpp"
#include "reasoners/reasoner/settings.hpp"

namespace reasoning {

using plugbay::Task;
using plugbay::reasoner::Reply;

// All that a strategy has to work with.
struct Work {
  plugbay::Context& ctx;
  const Settings& settings;
  plugbay::reasoner::Voice& voice;
  agency::Thinker& thinker;
  const agency::Toolbox& tools;
  const plugbay::memory::Client* lessons;  // if it has a memory
  const std::string& question;
  // The instructions, the history and the question. A strategy adds what the session should keep.
  agency::Turns& messages;

  // The same messages, with more after the question.
  agency::Turns with(const std::string& more) const {
    agency::Turns longer = messages;
    longer.back().content.append("\n\n").append(more);
    return longer;
  }
  // An answer in JSON is not streamed.
  plugbay::model::OnText aloud() const {
    return settings.answer_schema.is_null() ? thinker.aloud() : plugbay::model::OnText();
  }
  Reply conclude(std::string answer) const {
    messages.push_back({"assistant", answer});
    return {std::move(answer)};
  }
};

Task<Reply> chain_of_thought(const Work& work);
Task<Reply> tree_of_thought(const Work& work);
Task<Reply> reflexion(const Work& work);

}  // namespace reasoning
