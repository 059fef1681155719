#include "gateways/nats/connection.hpp"

#include "gateways/nats/credentials.hpp"

namespace nats {
namespace {

using namespace std::chrono_literals;

// Headers count against the server's limit too.
constexpr std::int64_t room_for_headers = 512;

std::string reason_for(natsStatus status) {
  natsStatus last = NATS_OK;
  const char* const said = nats_GetLastError(&last);
  const std::string_view detail =
      said != nullptr && last == status ? said : natsStatus_GetText(status);
  // Without the place in the library's source.
  const std::size_t place = detail.starts_with('(') ? detail.find("): ") : std::string_view::npos;
  return std::string(place == std::string_view::npos ? detail : detail.substr(place + 3));
}

// Without the secrets that $NATS_URL may hold.
std::string addresses_in(const std::vector<std::string>& servers) {
  const std::string urls = common::joined(servers, ", ");
  return urls.substr(urls.rfind('@') + 1);
}

}  // namespace

void check(natsStatus status) {
  if (status != NATS_OK) throw plugbay::Error(plugbay::Status::unreachable, reason_for(status));
}

Message make_message(const std::string& subject, std::string_view data, const char* reply_to) {
  natsMsg* message = nullptr;
  check(natsMsg_Create(&message, subject.c_str(), reply_to, data.data(),
                       static_cast<int>(data.size())));
  return Message(message);
}

std::string_view data_of(const Message& message) {
  return {natsMsg_GetData(message.get()),
          static_cast<std::size_t>(natsMsg_GetDataLength(message.get()))};
}

std::string header_of(const Message& message, const char* name) {
  const char* value = nullptr;
  return natsMsgHeader_Get(message.get(), name, &value) == NATS_OK ? value : "";
}

std::string unique_token() {
  natsInbox* inbox = nullptr;
  check(natsInbox_Create(&inbox));
  const std::string name = inbox;
  natsInbox_Destroy(inbox);
  return name.substr(name.find('.') + 1);
}

std::string token_for(std::string_view name) {
  std::string token;
  for (const unsigned char c : name) {
    if (c < 0x80 && (std::isalnum(c) != 0 || c == '-' || c == '_' || c == ':')) {
      token += static_cast<char>(c);
    } else {
      ((token += '%') += "0123456789ABCDEF"[c / 16]) += "0123456789ABCDEF"[c % 16];
    }
  }
  return token;
}

Connection::Connection(const plugbay::Handle& host, const Settings& given)
    : settings(given), host_(host) {
  configure();
  thread_ = std::thread([this] { keep_watch(); });
}

Connection::~Connection() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_all();
  thread_.join();
  natsConnection_Destroy(connection_);
}

void Connection::configure() {
  natsOptions* options = nullptr;
  check(natsOptions_Create(&options));
  options_.reset(options);
  const std::vector<std::string> servers = settings.servers();
  std::vector<const char*> urls;
  urls.reserve(servers.size());
  for (const std::string& server : servers) urls.push_back(server.c_str());
  check(natsOptions_SetServers(options, urls.data(), static_cast<int>(urls.size())));
  natsOptions_SetName(options, "plugbay");
  // By default it would give up after two minutes, and take longer than that to notice a partition.
  natsOptions_SetMaxReconnect(options, -1);
  natsOptions_SetReconnectWait(options, 200);
  natsOptions_SetPingInterval(options, 1000);
  natsOptions_SetMaxPingsOut(options, 5);
  natsOptions_SetWriteDeadline(options, 10'000);
  natsOptions_SetSendAsap(options, true);
  natsOptions_SetFailRequestsOnDisconnect(options, true);
  natsOptions_SetErrorHandler(
      options, [](natsConnection*, natsSubscription*, natsStatus, void*) {}, nullptr);
  if (!settings.token.empty())
    check(natsOptions_SetToken(options, std::string(common::trimmed(settings.token)).c_str()));
  if (!settings.user.empty())
    check(natsOptions_SetUserInfo(options, settings.user.c_str(), settings.password.c_str()));
  if (!settings.credentials.empty()) check(sign_in_with(options, settings.credentials));
  const auto is_secure = [](const std::string& server) { return server.starts_with("tls://"); };
  if (settings.ca_file.empty() && settings.cert_file.empty() &&
      std::ranges::none_of(servers, is_secure))
    return;
  check(natsOptions_SetSecure(options, true));
  if (!settings.ca_file.empty())
    check(natsOptions_LoadCATrustedCertificates(options, settings.ca_file.c_str()));
  if (!settings.cert_file.empty())
    check(natsOptions_LoadCertificatesChain(options, settings.cert_file.c_str(),
                                            settings.key_file.c_str()));
}

// The library connects again by itself, but not the first time.
void Connection::keep_watch() {
  std::unique_lock lock(mutex_, std::defer_lock);
  bool was_connected = false;
  do {
    if (lock) lock.unlock();
    if (connection_ == nullptr) {
      natsConnection* made = nullptr;
      const natsStatus status = natsConnection_Connect(&made, options_.get());
      if (status != NATS_OK)
        warn_once("cannot connect to its server at " + addresses_in(settings.servers()) +
                  ", and keeps trying: " + reason_for(status));
      connection_ = made;
    } else if (natsConnection_IsClosed(connection_)) {
      return host_.abort("its server no longer lets it in");
    }
    if (const bool is_now = is_connected(); std::exchange(was_connected, is_now) != is_now)
      is_now ? host_.log("connected") : host_.warn("has lost its server, and keeps trying");
    lock.lock();
  } while (!changed_.wait_for(lock, 200ms, [this] { return is_closing_; }));
}

void Connection::warn_once(const std::string& warning) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(last_warning_, warning) != warning) host_.warn(warning);
}

bool Connection::is_connected() const {
  return connection_ != nullptr && natsConnection_Status(connection_) == NATS_CONN_STATUS_CONNECTED;
}

natsConnection* Connection::get() const {
  if (!is_connected())
    throw plugbay::Error(plugbay::Status::unreachable, "this node has no connection to the server");
  return connection_;
}

std::uint64_t Connection::epoch() const {
  natsStatistics* statistics = nullptr;
  natsConnection* const connection = get();
  check(natsStatistics_Create(&statistics));
  natsConnection_GetStats(connection, statistics);
  std::uint64_t reconnections = 0;
  natsStatistics_GetCounts(statistics, nullptr, nullptr, nullptr, nullptr, &reconnections);
  natsStatistics_Destroy(statistics);
  return reconnections + 1;
}

std::size_t Connection::most_bytes() const {
  return static_cast<std::size_t>(
      std::max(natsConnection_GetMaxPayload(get()) - room_for_headers, room_for_headers));
}

std::string Connection::subject(std::string_view kind, std::string_view rest) const {
  return (settings.space + '.').append(kind).append(".").append(rest);
}

Subscription Connection::subscribe(const std::string& subject, const char* group) const {
  natsSubscription* made = nullptr;
  check(group != nullptr ? natsConnection_QueueSubscribeSync(&made, get(), subject.c_str(), group)
                         : natsConnection_SubscribeSync(&made, get(), subject.c_str()));
  return Subscription(made);
}

}  // namespace nats
