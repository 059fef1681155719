#include "tools/mcp/session.hpp"

namespace mcp {
namespace {

using namespace std::chrono_literals;
using plugbay::json_at;

constexpr auto patience_for_probe = 2s;
constexpr plugbay::Duration first_pause = 250ms;
constexpr plugbay::Duration longest_pause = 30s;
constexpr std::size_t most_listed = 10'000;

bool lists(const Json& revisions, std::string_view wanted) {
  const auto all = plugbay::items_of(revisions);
  return std::ranges::find(all, wanted, plugbay::text_of) != all.end();
}

}  // namespace

void Session::open(bool skips_probe) try {
  connect();
  later(settings_.start_timeout, [this] {
    if (is_ready_) return;
    probe_ = 0;
    fail("the server did not list its tools within start_timeout");
  });
  skips_probe || settings_.protocol == "handshake" ? greet() : probe(true);
} catch (const std::exception& error) {
  end(error.what());
}

void Session::retire() {
  is_over_ = true;
  forget(listening_);
  forget(listing_);
}

void Session::fail(const std::string& reason) {
  if (!is_over_) end(reason);
}

void Session::take_end(const std::string& reason) {
  if (!std::exchange(is_over_, true)) on_end(reason);
}

void Session::probe(bool may_repeat) {
  revision_ = stateless_revision;
  probe_ = ask({"server/discover"}, [this, may_repeat](const Outcome& outcome) {
    probe_ = 0;
    if (!is_over_) take_probe(outcome, may_repeat);
  });
  // Silence may be an older server, or one that is slow to start. So the probe stays open.
  if (is_http() || settings_.protocol != "auto") return;
  later(patience_for_probe, [this] {
    if (probe_ != 0) greet();
  });
}

void Session::take_probe(const Outcome& outcome, bool may_repeat) {
  if (lists(json_at(outcome.result, "supportedVersions"), stateless_revision)) {
    forget(greeting_);
    revision_ = stateless_revision;
    return begin(json_at(outcome.result, "capabilities"));
  }
  if (may_repeat && !is_greeting_ && lists(json_at(outcome.data, "supported"), stateless_revision))
    return probe(false);
  const bool is_answered = outcome.failure.empty() || outcome.code != 0 || outcome.http_status > 0;
  if (is_answered && outcome.http_status != 401 && settings_.protocol == "auto") return greet();
  fail(outcome.failure.empty() ? "the server does not speak " + std::string(stateless_revision)
                               : outcome.failure);
}

void Session::greet() {
  if (std::exchange(is_greeting_, true)) return;
  revision_.clear();
  const JsonObject params{{"protocolVersion", handshake_revisions[0]},
                          {"capabilities", JsonObject()},
                          {"clientInfo", identity()}};
  greeting_ = ask({"initialize", plugbay::to_text(params)}, [this](const Outcome& outcome) {
    if (!outcome.failure.empty()) return fail(outcome.failure);
    forget(std::exchange(probe_, 0));
    const std::string_view agreed = plugbay::text_at(outcome.result, "protocolVersion");
    if (!has_handshake(agreed))
      return fail("the server speaks the unknown revision " + common::quoted(agreed));
    revision_ = agreed;
    notify("notifications/initialized", {},
           [this, capabilities = json_at(outcome.result, "capabilities")] { begin(capabilities); });
  });
}

void Session::begin(const Json& capabilities) {
  const bool tells_of_changes = plugbay::flag_at(json_at(capabilities, "tools"), "listChanged");
  if (is_stateless() ? tells_of_changes : is_http()) listen(first_pause);
  list();
}

void Session::listen(plugbay::Duration pause) {
  const auto began = common::Loop::Clock::now();
  Query query = is_stateless() ? Query{"subscriptions/listen",
                                       R"({"notifications":{"toolsListChanged":true}})"}
                               : Query{};
  listening_ = ask(std::move(query), [this, pause, began](const Outcome& outcome) {
    if (is_ready_ && outcome.http_status == no_connection) return take_end(outcome.failure);
    const bool is_declined = outcome.code == code::no_method || outcome.http_status / 100 == 4;
    if (is_over_ || (is_declined && outcome.http_status != 429)) return;
    const plugbay::Duration next =
        common::Loop::Clock::now() - began > longest_pause ? first_pause : pause;
    later(next, [this, next] {
      if (is_over_) return;
      listen(std::min(2 * next, longest_pause));
      if (!is_stateless()) list();  // for what was missed
    });
  });
}

void Session::take_notification(std::string_view method) {
  const bool has_begun = is_ready_ || listing_ != 0;
  if (has_begun && (method == list_changed || method == "notifications/subscriptions/acknowledged"))
    list();
}

void Session::list() {
  is_list_stale_ = listing_ != 0;
  if (!is_list_stale_ && !is_over_) list_page(nullptr, 1);
}

void Session::list_page(const Json& cursor, std::size_t pages) {
  const std::string params =
      cursor.is_null() ? "{}" : plugbay::to_text(JsonObject{{"cursor", cursor}});
  listing_ = ask({"tools/list", params}, [this, pages](const Outcome& outcome) {
    if (is_over_) return;
    if (is_ready_ && has_lost_session(outcome)) return take_end(outcome.failure);
    for (const Json& tool : plugbay::items_at(outcome.result, "tools")) listed_.push_back(tool);
    const Json& next = json_at(outcome.result, "nextCursor");
    if (pages > most_listed || listed_.size() > most_listed) {
      end_listing("the server lists more than 10,000 tools or pages");
    } else if (next.is_string()) {
      list_page(next, pages + 1);
    } else {
      end_listing(outcome.code == code::no_method ? "" : outcome.failure);
    }
  });
  later(settings_.start_timeout, [this, request = listing_] {
    if (listing_ != request || !is_ready_ || is_over_) return;
    cancel(request);
    end_listing("the server did not answer within start_timeout");
  });
}

void Session::end_listing(const std::string& failure) {
  listing_ = 0;
  const JsonArray tools = std::exchange(listed_, {});
  if (failure.empty()) {
    is_ready_ = true;
    on_tools(tools);
  } else if (is_ready_) {
    on_warning("its list of tools may be out of date: " + failure);
  } else {
    return fail(failure);
  }
  if (is_list_stale_) list();
}

}  // namespace mcp
