#include "gateways/nats/clients.hpp"

#include "common/trace_context.hpp"

namespace nats {

using namespace std::chrono_literals;
using plugbay::Status;

Clients::Clients(const plugbay::Handle& host, Connection& connection)
    : connection_(connection), door_(host, [this](const plugbay::Message& message) {
        loop_.post([this, message] {
          const std::lock_guard lock(mutex_);
          door_.dispatch(message);
        });
      }) {
  door_.on_change = [this] { has_started_ = true; };
  loop_.start();
  for (const char* kind : {"ask", "send"}) listeners_.emplace_back([this, kind] { listen(kind); });
}

Clients::~Clients() {
  is_closing_ = true;
  for (std::thread& listener : listeners_) listener.join();
  loop_.stop();
}

// In a group, so that one node takes each.
void Clients::listen(const std::string& kind) {
  const std::string prefix = connection_.subject(kind, "");
  Subscription subscription;
  while (!is_closing_) {
    try {
      if (!subscription && has_started_)
        subscription = connection_.subscribe(prefix + ">", "plugbay");
      natsMsg* next = nullptr;
      const natsStatus status = natsSubscription_NextMsg(&next, subscription.get(), 100);
      if (status == NATS_TIMEOUT) continue;
      check(status);
      const Message message(next);
      pass_on(message, natsMsg_GetSubject(next) + prefix.size(), kind == "ask");
    } catch (const plugbay::Error&) {
      std::this_thread::sleep_for(20ms);
    }
  }
}

void Clients::pass_on(const Message& message, std::string_view address, bool is_request) {
  const char* const given = natsMsg_GetReply(message.get());
  const std::string inbox = given != nullptr ? given : "";
  const std::string type = common::lower(header_of(message, "Content-Type"));
  const plugbay::Content content = type.starts_with("application/json") ? plugbay::Content::json
                                   : type.starts_with("application/octet-stream")
                                       ? plugbay::Content::binary
                                       : plugbay::Content::text;
  const std::string session = common::with_valid_utf8(header_of(message, "Plugbay-Session"));
  const std::string metadata =
      session.empty() ? "" : plugbay::to_text(plugbay::JsonObject{{"session", session}});
  const auto cause = common::cause_in(header_of(message, "traceparent"));
  const std::lock_guard lock(mutex_);
  try {
    door_.send(address, plugbay::Payload::as(content, data_of(message)),
               {.metadata = metadata, .cause = cause ? &*cause : nullptr},
               is_request ? PLUGBAY_REQUEST : 0, [this, inbox](const plugbay::Message& reply) {
                 respond(inbox, reply.status(), reply.text(), &reply);
               });
  } catch (const plugbay::Error& error) {
    if (inbox.empty())
      connection_.warn_once(std::string("refused a client's message, and cannot tell it: ") +
                            error.what());
    respond(inbox, error.status(), error.what(), nullptr);
  }
}

void Clients::respond(const std::string& inbox, Status status, std::string_view body,
                      const plugbay::Message* reply) {
  if (inbox.empty() || !connection_.is_connected()) return;
  if (status == Status::ok && body.size() > connection_.most_bytes())
    return respond(inbox, Status::too_large, "the reply is past the server's max_payload", reply);
  const Message answer = make_message(inbox, body);
  const auto set = [&answer](const char* name, const std::string& value) {
    natsMsgHeader_Set(answer.get(), name, value.c_str());
  };
  if (status != Status::ok) set("Plugbay-Error", std::string(name_of(status)));
  if (reply != nullptr) set("Plugbay-Trace", reply->trace().text());
  if (status == Status::ok && reply->content() == plugbay::Content::json)
    set("Content-Type", "application/json");
  if (status == Status::ok && reply->content() == plugbay::Content::binary)
    set("Content-Type", "application/octet-stream");
  natsConnection_PublishMsg(connection_.get(), answer.get());
}

}  // namespace nats
