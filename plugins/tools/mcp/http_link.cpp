#include <future>

#include "common/http/events.hpp"
#include "common/mcp/wire.hpp"
#include "common/raw_json.hpp"
#include "tools/mcp/link.hpp"

namespace mcp {
namespace {

using namespace std::chrono_literals;

plugbay::Id id_of(std::uint64_t transfer) {
  return plugbay_id{1, transfer};
}

class Transfer final : public http::Exchange {
 public:
  Transfer(LinkEvents events, const Parcel& parcel)
      : events_(std::move(events)), id_(parcel.transfer), may_resume_(parcel.may_resume) {}

  void on_data(const http::Head& head, std::string_view bytes) override {
    note_session(head);
    if (is_stream(head)) {
      stream_.feed(bytes, [this](std::string data) { take(std::move(data)); });
    } else {
      body_ += bytes;
    }
    if (body_.size() + stream_.held_bytes() > longest_message)
      throw plugbay::Error(plugbay::Status::too_large,
                           "the server's answer is past the limit of 32 MiB");
    // A resumed stream need not end by itself.
    if (is_answered_ && is_resumed_)
      throw plugbay::Error(plugbay::Status::cancelled, "it is answered");
  }

  std::optional<plugbay::Duration> on_end(
      const http::Head& head, const std::optional<http::Breakdown>& breakdown) override {
    note_session(head);
    std::string reason = "the server ended its stream without an answer";
    if (is_stream(head)) {
      stream_.finish([this](std::string data) { take(std::move(data)); });
      if (may_resume_ && !is_answered_ && !stream_.id.empty() &&
          !http::has_control_characters(stream_.id))
        return resume();
    } else if (breakdown) {
      events_.on_transfer_end(id_, no_connection,
                              "the server cannot be reached: " + breakdown->reason);
      return std::nullopt;
    } else {
      reason = "the server answered " + std::to_string(head.status) + ": " + common::quoted(body_);
      if (common::trimmed(body_).starts_with('{')) events_.on_message(std::move(body_));
    }
    // Once resumed, a 404 no longer shows that the call was not made.
    events_.on_transfer_end(id_, is_resumed_ ? 0 : static_cast<int>(head.status), reason);
    return std::nullopt;
  }

  void on_failure(plugbay::Status, std::string_view reason) override {
    events_.on_transfer_end(id_, 0, std::string(reason));
  }

 private:
  static bool is_stream(const http::Head& head) {
    return head.status == 200 &&
           common::lower(head.field("content-type")).starts_with("text/event-stream");
  }

  void note_session(const http::Head& head) {
    if (std::exchange(has_head_, true)) return;
    std::string id = head.field("mcp-session-id");
    if (!id.empty() && !http::has_control_characters(id)) events_.on_session(std::move(id));
  }

  void take(std::string data) {
    if (common::trimmed(data).empty()) return;
    is_answered_ = is_answered_ || (may_resume_ && common::raw_member(data, "method").empty());
    events_.on_message(std::move(data));
  }

  plugbay::Duration resume() {
    if (std::exchange(is_resumed_, true)) request.headers.pop_back();
    request.headers.push_back("Last-Event-ID: " + stream_.id);
    request.body.clear();
    const std::chrono::milliseconds asked(std::strtol(stream_.retry.c_str(), nullptr, 10));
    return asked > 0ms ? std::min<std::chrono::milliseconds>(asked, 1min) : 1s;
  }

  LinkEvents events_;
  std::uint64_t id_;
  bool may_resume_;
  http::Events stream_;
  std::string body_;
  bool has_head_ = false;
  bool is_answered_ = false;
  bool is_resumed_ = false;
};

class HttpLink final : public Link {
 public:
  HttpLink(const Settings& settings, LinkEvents events)
      : settings_(settings), events_(std::move(events)) {}

  void send(Parcel parcel) override {
    const std::uint64_t number = parcel.transfer;
    client_.start(id_of(number), transfer_for(std::move(parcel), events_));
  }

  void hang_up(std::uint64_t transfer) override { client_.cancel(id_of(transfer)); }

  void end_session(const std::vector<std::string>& headers) override {
    const auto ended = std::make_shared<std::promise<void>>();
    const std::future<void> end = ended->get_future();
    const auto ignore = [](const std::string&) {};
    auto transfer = transfer_for(
        {0, {}, headers}, {ignore, ignore, ignore, [ended](std::uint64_t, int, const std::string&) {
                             ended->set_value();
                           }});
    transfer->request.method = "DELETE";
    client_.start(id_of(0), std::move(transfer));
    end.wait_for(500ms);
  }

 private:
  std::unique_ptr<Transfer> transfer_for(Parcel parcel, LinkEvents events) const {
    auto transfer = std::make_unique<Transfer>(std::move(events), parcel);
    // The host's timeout bounds a call, and a stream that only listens may be silent for days.
    transfer->request = {settings_.url, std::move(parcel.headers), std::move(parcel.message),
                         settings_.ca_file, 0s};
    std::vector<std::string>& headers = transfer->request.headers;
    headers.emplace_back("Accept: application/json, text/event-stream");
    headers.emplace_back("Content-Type: application/json");
    if (const std::string_view token = common::trimmed(settings_.token); !token.empty())
      headers.push_back("Authorization: Bearer " + std::string(token));
    for (const auto& [name, value] : settings_.headers)
      headers.push_back(std::string(name).append(": ").append(value));
    return transfer;
  }

  const Settings& settings_;
  LinkEvents events_;
  http::Client client_;
};

}  // namespace

std::unique_ptr<Link> http_link(const Settings& settings, LinkEvents events) {
  return std::make_unique<HttpLink>(settings, std::move(events));
}

}  // namespace mcp
