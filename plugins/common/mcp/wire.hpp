// What MCP's clients and servers have in common.
#pragma once

#include <array>
#include <plugbay/lookup.hpp>
#include <string>
#include <vector>

namespace mcp {

using plugbay::Json;
using plugbay::JsonArray;
using plugbay::JsonObject;

constexpr std::string_view stateless_revision = "2026-07-28";
constexpr std::array<std::string_view, 4> handshake_revisions{"2025-11-25", "2025-06-18",
                                                              "2025-03-26", "2024-11-05"};

constexpr std::string_view version_key = "io.modelcontextprotocol/protocolVersion";
constexpr std::string_view capabilities_key = "io.modelcontextprotocol/clientCapabilities";
constexpr std::string_view client_key = "io.modelcontextprotocol/clientInfo";
constexpr std::string_view server_key = "io.modelcontextprotocol/serverInfo";
constexpr std::string_view subscription_key = "io.modelcontextprotocol/subscriptionId";
constexpr std::string_view list_changed = "notifications/tools/list_changed";

// The type of a reply that is a JSON array of content blocks, such as images.
constexpr std::string_view content_type = "mcp.content";
// With room for the escapes of the largest payload.
constexpr std::size_t longest_message = 32U << 20U;

namespace code {
constexpr int not_json = -32700;
constexpr int bad_request = -32600;
constexpr int no_method = -32601;
constexpr int bad_params = -32602;
constexpr int unavailable = -32000;
constexpr int header_mismatch = -32020;
constexpr int capability_missing = -32021;
constexpr int version_unsupported = -32022;
}  // namespace code

bool has_handshake(std::string_view revision);
JsonObject identity();

// Ids, params and results are given as JSON text. A notification has no id.
std::string request_text(std::string_view id, std::string_view method, std::string_view params);
std::string result_text(std::string_view id, std::string_view result);
std::string error_text(std::string_view id, int code, std::string_view message, Json data = {});

// The text as a header can hold it.
std::string header_value(std::string_view text);
// The same for a text that need not be encoded, but may be.
std::string encoded_header_value(std::string_view text);

// An argument that HTTP repeats in a header, as `x-mcp-header` asks.
struct Mirror {
  std::string header;
  std::vector<std::string> path;

  std::optional<std::string> value_in(const Json& arguments) const;
};

// Throws if an annotation is invalid.
std::vector<Mirror> mirrors_in(const Json& schema);

}  // namespace mcp
