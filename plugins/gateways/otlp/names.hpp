// OpenTelemetry's names for GenAI, as of its semantic conventions 1.41. They are still changing.
#pragma once

namespace telemetry::names {

constexpr auto chat = "chat";
constexpr auto embeddings = "embeddings";
constexpr auto execute_tool = "execute_tool";
constexpr auto invoke_agent = "invoke_agent";
constexpr auto invoke_workflow = "invoke_workflow";

constexpr auto operation = "gen_ai.operation.name";
constexpr auto provider = "gen_ai.provider.name";
constexpr auto request_model = "gen_ai.request.model";
constexpr auto response_model = "gen_ai.response.model";
constexpr auto finish_reasons = "gen_ai.response.finish_reasons";
constexpr auto input_tokens = "gen_ai.usage.input_tokens";
constexpr auto output_tokens = "gen_ai.usage.output_tokens";
constexpr auto agent = "gen_ai.agent.name";
constexpr auto workflow = "gen_ai.workflow.name";
constexpr auto tool = "gen_ai.tool.name";
constexpr auto conversation = "gen_ai.conversation.id";
constexpr auto error_type = "error.type";

}  // namespace telemetry::names
