#include "tools/mcp/rpc.hpp"

#include "common/raw_json.hpp"

namespace mcp {
namespace {

using plugbay::json_at;
using plugbay::text_at;

// Others' results nest deeper than a message may.
constexpr std::size_t deepest_message = 256;

}  // namespace

std::string header_line(std::string_view name, std::string_view text) {
  // That is how libcurl is told to send an empty one.
  return std::string(name) + (text.empty() ? ";" : ": " + header_value(text));
}

Rpc::~Rpc() {
  if (link_ && !session_.empty()) link_->end_session(session_headers());
}

void Rpc::later(plugbay::Duration delay, std::function<void()> action) {
  loop_.post(
      [weak = weak_from_this(), action = std::move(action)] {
        if (const std::shared_ptr<Rpc> self = weak.lock(); self && self->link_) action();
      },
      delay);
}

void Rpc::connect() {
  LinkEvents events;
  events.on_message = [this](std::string text) {
    later({}, [this, text = std::move(text)] { take_message(text); });
  };
  events.on_end = [this](std::string reason) {
    later({}, [this, reason = std::move(reason)] { end(reason); });
  };
  events.on_session = [this](std::string id) {
    later({}, [this, id = std::move(id)] {
      if (revision_.empty()) session_ = id;
    });
  };
  events.on_transfer_end = [this](std::uint64_t id, int status, std::string reason) {
    later({}, [=, this, reason = std::move(reason)] {
      settle(id, {.failure = reason, .http_status = status});
    });
  };
  link_ = (is_http() ? http_link : stdio_link)(settings_, std::move(events));
}

void Rpc::end(const std::string& reason) {
  const std::shared_ptr<Rpc> self = shared_from_this();
  link_.reset();
  take_end(reason);
  for (const auto& [id, handler] : std::exchange(pending_, {})) handler({.failure = reason});
}

std::vector<std::string> Rpc::session_headers() const {
  std::vector<std::string> headers;
  if (!revision_.empty()) headers.push_back("MCP-Protocol-Version: " + revision_);
  if (!session_.empty()) headers.push_back("Mcp-Session-Id: " + session_);
  return headers;
}

std::uint64_t Rpc::ask(Query query, Handler handler) {
  Parcel parcel{++last_id_, {}, session_headers(), !is_stateless() && !query.method.empty()};
  if (is_stateless()) {
    query.meta.insert(
        {{version_key, revision_}, {capabilities_key, JsonObject()}, {client_key, identity()}});
    parcel.headers.push_back(header_line("Mcp-Method", query.method));
    std::ranges::move(query.headers, std::back_inserter(parcel.headers));
  }
  if (!query.meta.empty())
    query.params =
        common::with_member(std::move(query.params), "_meta", plugbay::to_text(query.meta));
  if (!query.method.empty())
    parcel.message = request_text(std::to_string(last_id_), query.method, query.params);
  pending_.emplace(last_id_, std::move(handler));
  link_->send(std::move(parcel));
  return last_id_;
}

void Rpc::notify(std::string_view method, std::string_view params,
                 const std::function<void()>& then) {
  link_->send({++last_id_, request_text({}, method, params), session_headers()});
  if (then && is_http()) {
    pending_.emplace(last_id_, [this, then](const Outcome&) {
      if (link_) then();
    });
  } else if (then) {
    then();
  }
}

void Rpc::forget(std::uint64_t request) {
  if (pending_.erase(request) > 0 && link_) link_->hang_up(request);
}

void Rpc::cancel(std::uint64_t request) {
  if (!pending_.contains(request)) return;
  if (is_http() && is_stateless()) return forget(request);
  // A server may take a hang-up badly, so it comes second.
  pending_[request] = [](const Outcome&) {};
  notify("notifications/cancelled", plugbay::to_text(JsonObject{{"requestId", request}}),
         [this, request] { forget(request); });
}

bool Rpc::has_lost_session(const Outcome& outcome) const {
  // The reference servers answer 400.
  return !session_.empty() && (outcome.http_status == 404 || outcome.http_status == 400);
}

void Rpc::take_message(const std::string& text) {
  Json message;
  try {
    message = plugbay::parse_json(text, deepest_message);
  } catch (const plugbay::Error& error) {
    // A banner is passed over, but a broken answer must not leave its caller waiting.
    if (!text.starts_with('{')) return;
    const std::string id(common::raw_member(text, "id"));
    return settle(std::strtoull(id.c_str(), nullptr, 10),
                  {.failure = std::string("the server's answer is ") + error.what()});
  }
  if (!message.is_array()) return take(message);
  for (const Json& each : message.get_array()) {
    if (link_) take(each);
  }
}

void Rpc::take(const Json& message) {
  const std::string_view method = text_at(message, "method");
  if (method.empty()) {
    const Json& error = json_at(message, "error");
    Outcome outcome{json_at(message, "result")};
    if (!outcome.result.is_object()) {
      outcome.code = static_cast<int>(plugbay::integer_at(error, "code"));
      outcome.data = json_at(error, "data");
      outcome.failure = error.is_null()
                            ? "the server's answer has no result"
                            : "the server refused: " + std::string(text_at(error, "message"));
    }
    return settle(static_cast<std::uint64_t>(plugbay::integer_at(message, "id")), outcome);
  }
  if (json_at(message, "id").is_null()) return take_notification(method);
  const std::string id = plugbay::to_text(json_at(message, "id"));
  link_->send({++last_id_,
               method == "ping" ? result_text(id, "{}")
                                : error_text(id, code::no_method, "this client only calls tools"),
               session_headers()});
}

void Rpc::settle(std::uint64_t request, const Outcome& outcome) {
  if (const auto handler = pending_.extract(request)) handler.mapped()(outcome);
}

}  // namespace mcp
