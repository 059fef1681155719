#include "common/http/client.hpp"

#include <curl/curl.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <mutex>
#include <plugbay/detail/output.hpp>
#include <system_error>
#include <thread>

#include "common/text.hpp"

namespace http {
namespace {

using Clock = std::chrono::steady_clock;

constexpr long connections_kept = 1024;
constexpr long seconds_to_connect = 30;
constexpr long upload_buffer = 16L << 10;

struct Cleanup {
  void operator()(CURL* easy) const { curl_easy_cleanup(easy); }
};
using Easy = std::unique_ptr<CURL, Cleanup>;

struct Transfer {
  explicit Transfer(plugbay::Id its_id, std::unique_ptr<Exchange> owner)
      : id(its_id), exchange(std::move(owner)) {}

  // False if the exchange has failed.
  bool guarded(const auto& body) {
    plugbay::detail::TextOutput reason;
    const plugbay_status status = plugbay::detail::guard(&reason, [&] {
      body();
      return PLUGBAY_OK;
    });
    has_failed = status != PLUGBAY_OK;
    if (has_failed) exchange->on_failure(static_cast<plugbay::Status>(status), reason.text);
    return !has_failed;
  }

  static std::size_t take_line(char* bytes, std::size_t, std::size_t size, Transfer* self) {
    const std::string_view line(bytes, size);
    if (line.starts_with("HTTP/")) {
      self->head = {};
      curl_easy_getinfo(self->easy.get(), CURLINFO_RESPONSE_CODE, &self->head.status);
    } else if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
      self->head.fields[common::lower(line.substr(0, colon))] =
          common::trimmed(line.substr(colon + 1));
    }
    return size;
  }

  static std::size_t take_data(char* bytes, std::size_t, std::size_t size, Transfer* self) {
    return self->guarded([&] { self->exchange->on_data(self->head, {bytes, size}); }) ? size : 0;
  }

  void prepare(Easy used) {
    const Request& request = exchange->request;
    head = {};
    curl_slist* lines = curl_slist_append(nullptr, "Expect:");
    for (const std::string& line : request.headers) lines = curl_slist_append(lines, line.c_str());
    headers.reset(lines);
    easy = std::move(used);
    easy ? curl_easy_reset(easy.get()) : easy.reset(curl_easy_init());
    const auto set = [this](CURLoption option, auto value) {
      curl_easy_setopt(easy.get(), option, value);
    };
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_HTTPHEADER, lines);
    set(CURLOPT_USERAGENT, "plugbay");
    set(CURLOPT_ACCEPT_ENCODING, "");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, seconds_to_connect);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, static_cast<long>(request.longest_silence.count()));
    set(CURLOPT_UPLOAD_BUFFERSIZE, upload_buffer);
    set(CURLOPT_ERRORBUFFER, error.data());
    set(CURLOPT_PRIVATE, this);
    set(CURLOPT_HEADERFUNCTION, take_line);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, take_data);
    set(CURLOPT_WRITEDATA, this);
    if (!request.ca_file.empty()) set(CURLOPT_CAINFO, request.ca_file.c_str());
    if (!request.method.empty()) set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    if (request.body.empty()) return;
    set(CURLOPT_POSTFIELDS, request.body.data());
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
  }

  std::optional<Breakdown> breakdown(CURLcode code) const {
    if (code == CURLE_OK) return std::nullopt;
    return Breakdown{error[0] != '\0' ? error.data() : curl_easy_strerror(code),
                     code != CURLE_PEER_FAILED_VERIFICATION && code != CURLE_SSL_CACERT_BADFILE};
  }

  plugbay::Id id;
  std::unique_ptr<Exchange> exchange;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers{nullptr, curl_slist_free_all};
  std::array<char, CURL_ERROR_SIZE> error{};
  Easy easy;
  Head head;
  bool has_failed = false;
};

}  // namespace

class Client::Loop {
 public:
  Loop() {
    if (bell_ < 0) throw std::system_error(errno, std::generic_category(), "eventfd");
    curl_global_init(CURL_GLOBAL_DEFAULT);
    multi_ = curl_multi_init();
    curl_multi_setopt(multi_, CURLMOPT_MAXCONNECTS, connections_kept);
    thread_ = std::thread([this] { run(); });
  }
  ~Loop() {
    order({}, nullptr);
    thread_.join();
    while (!transfers_.empty()) drop(transfers_.begin()->first);
    spare_.reset();
    curl_multi_cleanup(multi_);
    curl_global_cleanup();
    ::close(bell_);
  }

  // No exchange means to cancel, and no id either, to end.
  void order(plugbay::Id id, std::unique_ptr<Exchange> exchange) {
    std::unique_lock lock(mutex_);
    const bool is_first = orders_.empty();
    orders_.emplace_back(id, std::move(exchange));
    lock.unlock();
    if (is_first) ::eventfd_write(bell_, 1);
  }

 private:
  void run() {
    while (take_orders()) {
      while (!retries_.empty() && retries_.begin()->first <= Clock::now()) {
        const auto due = transfers_.find(retries_.extract(retries_.begin()).mapped());
        if (due != transfers_.end()) begin(due->second);
      }
      int count = 0;
      curl_multi_perform(multi_, &count);
      while (const CURLMsg* done = curl_multi_info_read(multi_, &count))
        end(done->easy_handle, done->data.result);
      const Clock::duration wait =
          retries_.empty() ? std::chrono::hours(1) : retries_.begin()->first - Clock::now();
      const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(wait).count();
      curl_waitfd bell{bell_, CURL_WAIT_POLLIN, 0};
      curl_multi_wait(multi_, &bell, 1, std::max(0, static_cast<int>(milliseconds)), nullptr);
      eventfd_t rings = 0;
      if (bell.revents != 0) ::eventfd_read(bell_, &rings);
    }
  }

  bool take_orders() {
    std::unique_lock lock(mutex_);
    auto orders = std::exchange(orders_, {});
    lock.unlock();
    for (auto& [id, exchange] : orders) {
      if (!id) return false;
      drop(id);
      if (exchange) begin(transfers_.try_emplace(id, id, std::move(exchange)).first->second);
    }
    return true;
  }

  void begin(Transfer& transfer) {
    transfer.prepare(std::move(spare_));
    curl_multi_add_handle(multi_, transfer.easy.get());
  }

  void end(CURL* easy, CURLcode code) {
    Transfer* transfer = nullptr;
    curl_easy_getinfo(easy, CURLINFO_PRIVATE, &transfer);
    curl_multi_remove_handle(multi_, easy);
    spare_ = std::move(transfer->easy);
    std::optional<plugbay::Duration> delay;
    if (!transfer->has_failed) {
      transfer->guarded(
          [&] { delay = transfer->exchange->on_end(transfer->head, transfer->breakdown(code)); });
    }
    if (delay) {
      retries_.emplace(Clock::now() + *delay, transfer->id);
    } else {
      drop(transfer->id);
    }
  }

  void drop(plugbay::Id id) {
    const auto dropped = transfers_.extract(id);
    if (dropped && dropped.mapped().easy)
      curl_multi_remove_handle(multi_, dropped.mapped().easy.get());
  }

  int bell_ = ::eventfd(0, EFD_CLOEXEC);  // which costs less than libcurl's pair of sockets
  CURLM* multi_;
  Easy spare_;
  std::map<plugbay::Id, Transfer> transfers_;
  std::multimap<Clock::time_point, plugbay::Id> retries_;
  std::mutex mutex_;
  std::vector<std::pair<plugbay::Id, std::unique_ptr<Exchange>>> orders_;
  std::thread thread_;
};

Client::Client() : loop_(std::make_unique<Loop>()) {}
Client::~Client() = default;

void Client::start(plugbay::Id id, std::unique_ptr<Exchange> exchange) {
  loop_->order(id, std::move(exchange));
}

void Client::cancel(plugbay::Id id) {
  if (id) loop_->order(id, nullptr);
}

Url::Url(const std::string& text, const std::string& base) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  const auto part = [&url](CURLUPart which, unsigned flags = 0) {
    char* held = nullptr;
    curl_url_get(url.get(), which, &held, flags);
    std::string copy = held != nullptr ? held : "";
    curl_free(held);
    return copy;
  };
  if (!base.empty()) curl_url_set(url.get(), CURLUPART_URL, base.c_str(), 0);
  const bool is_sound = text.find('\0') == std::string::npos &&
                        curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0) == CURLUE_OK;
  if (const std::string scheme = part(CURLUPART_SCHEME);
      !is_sound || (scheme != "http" && scheme != "https"))
    common::refuse("it is not a URL that begins with http:// or https://");
  whole = part(CURLUPART_URL);
  host = common::lower(part(CURLUPART_HOST));
  port = part(CURLUPART_PORT, CURLU_DEFAULT_PORT);
  has_credentials = !part(CURLUPART_USER).empty() || !part(CURLUPART_PASSWORD).empty();
}

std::int64_t seconds_since_1970(const std::string& date) {
  return curl_getdate(date.c_str(), nullptr);
}

}  // namespace http
