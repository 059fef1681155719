#include "common/agency/thinker.hpp"

#include <plugbay/group.hpp>

#include "common/text.hpp"

namespace agency {
namespace {

namespace model = plugbay::model;
using plugbay::Error;
using plugbay::Json;
using plugbay::Status;
using plugbay::Task;

constexpr std::size_t most_calls_in_a_step = 128;

[[noreturn]] void fail_at_limit(std::size_t steps) {
  throw Error(Status::over_budget, "it reached its limit of " + std::to_string(steps) +
                                       " steps without an answer; max_steps raises it");
}

}  // namespace

model::OnText Thinker::aloud() const {
  if (!voice_.streams()) return {};
  return [this](std::string_view text) { voice_.say(text); };
}

model::OnText Thinker::aside(std::string_view kind) const {
  if (!voice_.streams()) return {};
  return [this, kind](std::string_view text) { voice_.aside(kind, text); };
}

Task<model::Response> Thinker::step(const model::Request& request, model::OnText on_text) {
  if (steps_++ >= terms_.max_steps) fail_at_limit(terms_.max_steps);
  const Task<model::Response> call = model::chat(ctx_, terms_.model, request, std::move(on_text));
  model::Response response = co_await call;
  response.throw_if_cut_short();
  co_return response;
}

Task<std::string> Thinker::complete(Turns messages, Json schema, model::OnText on_text) {
  model::Request request = terms_.basis;
  request.messages = std::move(messages);
  request.schema = std::move(schema);
  const Task<model::Response> call = step(request, std::move(on_text));
  model::Response response = co_await call;
  co_return common::with_valid_utf8(response.message.content);
}

Task<plugbay::reasoner::Reply> Thinker::act(Turns& messages, const Toolbox& tools, Json schema,
                                            model::OnText on_text) {
  model::Request request = terms_.basis;
  request.tools = tools.offers();
  request.schema = std::move(schema);
  while (true) {
    request.messages.swap(messages);
    const Task<model::Response> call = step(request, on_text);
    model::Response response = co_await call;
    request.messages.swap(messages);
    response.message.content = common::with_valid_utf8(response.message.content);
    const model::Turn& said = messages.emplace_back(std::move(response.message));
    if (said.tool_calls.empty() && response.finish != "pause") {
      plugbay::reasoner::Reply reply{said.content};
      co_return reply;
    }
    if (const auto handoff = tools.handoff_in(said.tool_calls)) co_return handoff->reply();
    if (on_text && !said.content.empty()) on_text("\n");
    // Their results could reach no model.
    if (steps_ >= terms_.max_steps) fail_at_limit(terms_.max_steps);
    if (said.tool_calls.size() > most_calls_in_a_step)
      throw Error(Status::too_large, "the model asked for more than 128 tool calls at once");

    Turns results(said.tool_calls.size());
    plugbay::Group calls(ctx_);
    for (std::size_t i = 0; i < results.size(); ++i)
      calls.start(use_tool(tools, said.tool_calls[i], results[i]));
    co_await calls.all();
    std::ranges::move(results, std::back_inserter(messages));
  }
}

Task<> Thinker::use_tool(const Toolbox& tools, const model::ToolCall& call, model::Turn& result) {
  result.role = "tool";
  result.tool_call_id = call.id;
  voice_.aside("tool", call.name + " " + call.arguments + "\n");
  try {
    result.content = co_await tools.call(ctx_, call);
  } catch (const Error& error) {
    // Arguments are the model's own mistake, which it can mend.
    if (terms_.fails_with_a_tool && error.status() != Status::invalid) throw;
    result.content = std::string("Error: ") + error.what();
    result.is_error = true;
  }
  const std::size_t size = result.content.size();
  result.content = common::with_valid_utf8(common::head(result.content, terms_.longest_result));
  if (size > terms_.longest_result)
    result.content += "\n[cut off here; it had " + std::to_string(size) + " bytes]";
  voice_.step("tool",
              {{"name", call.name}, {"error", result.is_error ? Json(result.content) : Json()}});
}

}  // namespace agency
