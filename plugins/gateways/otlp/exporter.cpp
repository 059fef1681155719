#include "gateways/otlp/exporter.hpp"

namespace telemetry {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t messages_in_batch = 1024;
constexpr auto last_moment = 2s;
constexpr plugbay::Duration first_back_off = 250ms;
constexpr plugbay::Duration longest_back_off = 30s;
constexpr std::string_view traces_path = "/v1/traces";

JsonArray one(JsonObject item) {
  JsonArray list;
  list.emplace_back(std::move(item));
  return list;
}

}  // namespace

class Exporter::Post final : public http::Exchange {
 public:
  explicit Post(Exporter& owner) : owner_(owner) {}

  void on_data(const http::Head&, std::string_view) override {}
  std::optional<plugbay::Duration> on_end(
      const http::Head& head, const std::optional<http::Breakdown>& breakdown) override {
    const std::chrono::seconds asked(std::strtol(head.field("retry-after").c_str(), nullptr, 10));
    report({breakdown ? 0 : head.status,
            breakdown ? "cannot be reached: " + breakdown->reason
                      : "answered " + std::to_string(head.status),
            std::clamp<std::chrono::seconds>(asked, 0s, 60s)});
    return std::nullopt;
  }
  void on_failure(plugbay::Status, std::string_view reason) override {
    report({0, std::string(reason)});
  }

 private:
  void report(Verdict verdict) const {
    const std::lock_guard lock(owner_.mutex_);
    owner_.verdict_ = std::move(verdict);
    owner_.changed_.notify_all();
  }

  Exporter& owner_;
};

Exporter::Exporter(const plugbay::Handle& host, const Settings& settings, std::int64_t since)
    : settings_(settings),
      since_(since),
      spans_([this](std::string_view agent) -> const Json& { return facts_of(agent); },
             settings.payloads),
      door_(host, [this](const plugbay::Message& message) {
        const std::lock_guard lock(mutex_);
        heard_.push_back(message);
        changed_.notify_all();
      }) {
  door_.on_change = [this] {
    has_started_ = true;
    facts_.clear();
  };
  thread_ = std::thread([this] { run(); });
}

Exporter::~Exporter() {
  {
    const std::lock_guard lock(mutex_);
    end_ = Clock::now() + last_moment;
  }
  changed_.notify_all();
  thread_.join();
}

bool Exporter::wait(Clock::duration longest, const std::function<bool()>& is_done) {
  const Clock::time_point deadline = Clock::now() + longest;
  std::unique_lock lock(mutex_);
  while (true) {
    while (!heard_.empty()) {
      const plugbay::Message message = heard_.front();
      heard_.pop_front();
      lock.unlock();
      door_.dispatch(message);
      lock.lock();
    }
    if (Clock::now() >= end_) return false;
    if (is_done()) return true;
    if (Clock::now() >= deadline) return false;
    changed_.wait_until(lock, std::min(deadline, end_));
  }
}

void Exporter::run() try {
  for (bool is_last = false; !is_last;) {
    is_last = wait(settings_.interval, [this] { return end_ != Clock::time_point::max(); });
    for (bool has_more = has_started_; has_more;) {
      has_more = export_batch();
      if (!wait({}, [] { return true; })) return;
    }
  }
} catch (const std::exception& error) {
  is_failing = true;
  door_.host.error(std::string("it exports no more: ") + error.what());
}

bool Exporter::export_batch() {
  std::size_t read = 0;
  door_.read_journal(messages_in_batch, [&](const plugbay_message& message) {
    ++read;
    if (message.timestamp >= since_) spans_.take(message);
  });
  if (const std::size_t count = spans_.ended.size(); count > 0) {
    JsonObject scope{{"scope", JsonObject{{"name", "plugbay"}, {"version", PLUGBAY_VERSION}}}};
    scope["spans"] = std::exchange(spans_.ended, {});
    JsonObject resource;
    resource["resource"].emplace_object()["attributes"] =
        one(attribute("service.name", Json(settings_.service_name)));
    resource["scopeSpans"] = one(std::move(scope));
    JsonObject all;
    all["resourceSpans"] = one(std::move(resource));
    deliver(plugbay::to_text(std::move(all)), count);
  }
  return read == messages_in_batch;
}

void Exporter::deliver(const std::string& body, std::size_t spans) {
  std::string url(common::trimmed(settings_.url, "/ "));
  if (!url.ends_with(traces_path)) url += traces_path;
  for (plugbay::Duration pause = first_back_off;; pause = std::min(2 * pause, longest_back_off)) {
    auto post = std::make_unique<Post>(*this);
    post->request = {url, {"Content-Type: application/json"}, body, settings_.ca_file, 30s};
    for (const auto& [name, value] : settings_.headers)
      post->request.headers.push_back(std::string(name).append(": ").append(value));
    client_.start(plugbay_id{1, 1}, std::move(post));
    std::optional<Verdict> verdict;
    if (!wait(24h, [&] { return (verdict = std::exchange(verdict_, std::nullopt)).has_value(); }))
      return;

    const long status = verdict->status;
    const bool is_taken = status / 100 == 2;
    const bool may_pass = status == 0 || status == 429 || (status >= 502 && status <= 504);
    if (!is_failing.exchange(!is_taken) && !is_taken)
      door_.host.warn("the collector " + verdict->reason +
                      (may_pass ? "; trying again" : ", so spans are lost"));
    if (!may_pass) {
      (is_taken ? exported : refused) += spans;
      return;
    }
    wait(std::max(pause, verdict->retry_after), [] { return false; });
  }
}

const Json& Exporter::facts_of(std::string_view agent) {
  if (const auto known = facts_.find(agent); known != facts_.end()) return known->second;
  const auto facts = std::make_shared<std::optional<Json>>();
  door_.perform("agent", {{"name", agent}}, [facts](const plugbay::Message& result) {
    *facts = result.ok() ? plugbay::parse_json(result.text(), 2 * plugbay::max_json_depth) : Json();
  });
  wait(1min, [&facts] { return facts->has_value(); });
  return facts_[std::string(agent)] = facts->value_or(Json());
}

}  // namespace telemetry
