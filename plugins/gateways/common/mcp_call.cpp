#include "gateways/common/mcp_call.hpp"

#include "common/base64.hpp"
#include "common/raw_json.hpp"
#include "common/trace_context.hpp"

namespace gateway {
namespace {

std::string text_result(std::string_view text, std::string_view more = {}) {
  std::string result = R"({"content":[{"type":"text","text":)";
  plugbay::append_json_string(result, common::with_valid_utf8(text));
  return result.append("}]").append(more).append("}");
}

std::string failure_result(std::string_view reason) {
  return text_result(reason, R"(,"isError":true)");
}

std::string result_of(const Message& reply, std::string_view payload, bool is_whole) {
  const bool is_json = is_whole && reply.content() == plugbay::Content::json;
  const std::string_view bare = common::trimmed(payload);
  if (is_json && reply.name() == mcp::content_type && bare.starts_with('['))
    return common::with_member("{}", "content", common::on_one_line(bare));
  if (is_json && bare.starts_with('{'))
    return text_result(payload, R"(,"structuredContent":)" + common::on_one_line(bare));
  if (reply.content() != plugbay::Content::binary) return text_result(payload);
  const JsonObject resource{{"uri", "urn:uuid:" + reply.id().text()},
                            {"mimeType", "application/octet-stream"},
                            {"blob", common::base64(payload)}};
  return R"({"content":[{"type":"resource","resource":)" + plugbay::to_text(resource) + "}]}";
}

}  // namespace

void McpServer::call_tool(const Request& request) {
  const std::string name(plugbay::text_at(request.params, "name"));
  request.check_header("Mcp-Name", name);
  const auto found = catalog_.tools.find(name);
  if (found == catalog_.tools.end())
    throw McpRefusal(mcp::code::bad_params, "the manifest exposes no tool " + common::quoted(name));
  const Catalog::Tool& tool = found->second;
  const Json& arguments = plugbay::json_at(request.params, "arguments");
  if (!arguments.is_null() && !arguments.is_object())
    throw McpRefusal(mcp::code::bad_params, "the arguments are not an object");
  for (const mcp::Mirror& mirror : tool.mirrors)
    request.check_header(mirror.header, mirror.value_in(arguments));

  const auto call = std::make_shared<Call>(
      Call{++last_serial_, request.id, request.outlet, request.is_stateless});
  // An agent's stream holds more than its answer.
  const Json& token = plugbay::json_at(request.meta, "progressToken");
  if (!tool.is_agent && (token.is_string() || token.is_number()))
    call->progress_token = plugbay::to_text(token);
  auto cause = common::cause_in(plugbay::text_at(request.meta, "traceparent"));
  if (!cause) cause = common::cause_in(request.outlet->header("traceparent").value_or(""));
  try {
    if (tool.is_agent && !plugbay::json_at(arguments, "message").is_string())
      common::refuse(R"(bad arguments: "message" must be a string)");
    const std::string_view written =
        arguments.is_null()
            ? "{}"
            : common::raw_member(common::raw_member(request.text, "params"), "arguments");
    const plugbay::Payload payload = tool.is_agent
                                         ? plugbay::Payload(plugbay::text_at(arguments, "message"))
                                         : plugbay::Payload::json(written);
    const std::uint32_t flags =
        PLUGBAY_REQUEST | (call->progress_token.empty() ? 0 : PLUGBAY_STREAM);
    call->request = door_
                        .send(tool.address, payload, {.cause = cause ? &*cause : nullptr}, flags,
                              [this, call](const Message& reply) { take_reply(*call, reply); })
                        .id;
  } catch (const Error& error) {
    if (error.status() == Status::full || error.status() == Status::closed)
      throw McpRefusal(mcp::code::unavailable, error.what(),
                       error.status() == Status::full ? 429 : 503);
    return request.outlet->answer(
        result_for(request.id, failure_result(error.what()), request.is_stateless), 200);
  }
  calls_.emplace(call->serial, call);
  // With a handshake, only a notification cancels.
  if (request.is_stateless)
    request.outlet->when_gone([this, serial = call->serial] { cancel(serial); });
}

void McpServer::take_reply(Call& call, const Message& reply) {
  const auto answer = [&](std::string result) {
    call.outlet->answer(result_for(call.id, std::move(result), call.is_stateless), 200);
    door_.cancel(call.request);
    calls_.erase(call.serial);
  };
  if (!reply.ok()) return answer(failure_result(reply.text()));
  if (!reply.is_part() && call.gathered.empty())
    return answer(result_of(reply, reply.text(), true));
  if (!reply.is_part()) return answer(result_of(reply, call.gathered += reply.text(), false));

  if (plugbay::text_at(plugbay::parse_json(reply.metadata().empty() ? "{}" : reply.metadata()),
                       "aside")
          .empty())
    call.gathered += reply.text();
  if (call.gathered.size() > mcp::longest_message)
    return answer(failure_result("the result is past the limit of 32 MiB"));
  const JsonObject progress{{"progress", ++call.parts},
                            {"message", call.progress.take(reply.text())}};
  call.outlet->notify(mcp::request_text(
      {}, "notifications/progress",
      common::with_member(plugbay::to_text(progress), "progressToken", call.progress_token)));
  call.outlet->when_drained([this, request = call.request] { door_.read_part(request); });
}

void McpServer::cancel(std::uint64_t serial) {
  const auto call = calls_.extract(serial);
  if (!call) return;
  door_.cancel(call.mapped()->request);
  call.mapped()->outlet->pass(true);
}

}  // namespace gateway
