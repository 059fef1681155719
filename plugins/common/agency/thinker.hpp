// One question's use of a model: single calls, and the loop of tool calls.
#pragma once

#include "common/agency/toolbox.hpp"

namespace agency {

using Turns = std::vector<plugbay::model::Turn>;

class Thinker {
 public:
  struct Terms {
    std::string model;
    std::size_t max_steps;
    plugbay::model::Request basis = {};  // what every request has
    std::size_t longest_result = 32U << 10U;
    bool fails_with_a_tool = false;  // if not, a tool's error goes back to the model
  };

  Thinker(plugbay::Context& ctx, plugbay::reasoner::Voice& voice, Terms terms)
      : ctx_(ctx), voice_(voice), terms_(std::move(terms)) {}

  // One step, without tools.
  plugbay::Task<std::string> complete(Turns messages, plugbay::Json schema = {},
                                      plugbay::model::OnText on_text = {});
  // Adds each turn to `messages`, until the model calls no more tools or hands the question on.
  plugbay::Task<plugbay::reasoner::Reply> act(Turns& messages, const Toolbox& tools,
                                              plugbay::Json schema, plugbay::model::OnText on_text);

  // Each is empty if the caller wants no stream.
  plugbay::model::OnText aloud() const;
  plugbay::model::OnText aside(std::string_view kind) const;

 private:
  plugbay::Task<plugbay::model::Response> step(const plugbay::model::Request& request,
                                               plugbay::model::OnText on_text);
  plugbay::Task<> use_tool(const Toolbox& tools, const plugbay::model::ToolCall& call,
                           plugbay::model::Turn& result);

  plugbay::Context& ctx_;
  plugbay::reasoner::Voice& voice_;
  Terms terms_;
  std::size_t steps_ = 0;
};

}  // namespace agency
