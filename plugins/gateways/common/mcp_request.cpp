#include "gateways/common/mcp_request.hpp"

#include "common/raw_json.hpp"

namespace gateway {

McpServer::Request::Request(std::string_view message, const Json& parsed, OutletPtr way_back)
    : text(message),
      method(plugbay::text_at(parsed, "method")),
      params(plugbay::json_at(parsed, "params")),
      meta(plugbay::json_at(params, "_meta")),
      outlet(std::move(way_back)) {
  const Json& given = plugbay::json_at(parsed, "id");
  if (given.is_string()) id = plugbay::to_text(given);
  if (given.is_number()) id = common::raw_member(text, "id");
}

void McpServer::Request::check_header(const std::string& name,
                                      const std::optional<std::string>& expected) const {
  if (!is_stateless || !outlet->has_headers()) return;
  const std::optional<std::string_view> given = outlet->header(common::lower(name));
  if (!given && !expected) return;
  if (given && expected &&
      (given == mcp::header_value(*expected) || given == mcp::encoded_header_value(*expected)))
    return;
  throw McpRefusal(mcp::code::header_mismatch,
                   "the header " + name + (given ? " differs from the body" : " is missing"));
}

void McpServer::Request::check_revision() {
  const std::optional<std::string_view> header = outlet->header("mcp-protocol-version");
  const Json& version = plugbay::json_at(meta, mcp::version_key);
  const bool is_opening = method == "initialize" || method == "ping";
  is_stateless = !version.is_null() || (header && !mcp::has_handshake(*header)) ||
                 (!is_opening && !outlet->may_skip_metadata);
  if (!is_stateless) return;

  const auto unsupported = [](std::string_view asked) {
    return McpRefusal(
        mcp::code::version_unsupported, "the revision " + common::quoted(asked) + " is not spoken",
        400,
        JsonObject{{"supported", all_revisions()}, {"requested", common::with_valid_utf8(asked)}});
  };
  if (version.is_null() && header && header != mcp::stateless_revision) throw unsupported(*header);
  if (!version.is_string() || !plugbay::json_at(meta, mcp::capabilities_key).is_object()) {
    throw McpRefusal(
        mcp::code::bad_params,
        "begin with initialize, or give params._meta the keys " +
            std::string(mcp::version_key).append(" and ").append(mcp::capabilities_key));
  }
  const std::string asked(version.get_string());
  check_header("MCP-Protocol-Version", asked);
  if (asked != mcp::stateless_revision) throw unsupported(asked);
  check_header("Mcp-Method", std::string(method));
}

std::string result_for(std::string_view id, std::string result, bool is_stateless) {
  if (is_stateless) result = common::with_member(std::move(result), "resultType", R"("complete")");
  return mcp::result_text(id, result);
}

JsonArray all_revisions() {
  JsonArray all(mcp::handshake_revisions.begin(), mcp::handshake_revisions.end());
  all.emplace(all.begin(), mcp::stateless_revision);
  return all;
}

}  // namespace gateway
