#include "models/common/provider.hpp"

#include <cstdlib>

#include "common/http/check.hpp"
#include "common/http/events.hpp"
#include "common/trace_context.hpp"

namespace models {
namespace {

using namespace std::chrono_literals;
using plugbay::Duration;
using plugbay::Error;
using plugbay::Status;

constexpr std::size_t largest_answer = 256U << 20U;
constexpr Duration first_back_off = 500ms;
constexpr Duration longest_back_off = 8s;
constexpr Duration longest_asked_wait = 60s;

std::string reason_in(const Json& body) {
  const Json& error = plugbay::json_at(body, "error");
  for (const std::string_view said : {plugbay::text_at(error, "message"), plugbay::text_of(error),
                                      plugbay::text_at(body, "message")}) {
    if (!said.empty()) return std::string(said);
  }
  return plugbay::to_text(body);
}

bool is_worth_a_retry(const http::Head& head) {
  if (const std::string said = head.field("x-should-retry"); said == "true" || said == "false")
    return said == "true";
  return head.status == 408 || head.status == 409 || head.status == 429 || head.status >= 500;
}

std::optional<Duration> asked_wait(const http::Head& head) {
  double seconds = std::strtod(head.field("retry-after-ms").c_str(), nullptr) / 1000;
  const std::string after = head.field("retry-after");
  if (seconds <= 0) seconds = std::strtod(after.c_str(), nullptr);
  if (seconds <= 0 && !after.empty())
    seconds = static_cast<double>(http::seconds_since_1970(after) - std::time(nullptr));
  const std::chrono::duration<double> wait(seconds);
  if (!(wait > 0s && wait <= longest_asked_wait)) return std::nullopt;
  return std::chrono::duration_cast<Duration>(wait);
}

Status status_for(long code) {
  if (code == 401 || code == 403) return Status::bad_config;
  if (code == 408 || code == 409 || code >= 500) return Status::failed;
  return code == 429 ? Status::full : Status::invalid;
}

class ModelExchange final : public http::Exchange {
 public:
  ModelExchange(plugbay::Context& ctx, const plugbay::Message& message,
                std::unique_ptr<Reading> reading, int retries)
      : host_(ctx.handle()),
        task_(ctx.defer(message)),
        reading_(std::move(reading)),
        retries_(retries) {}

  void on_data(const http::Head& head, std::string_view bytes) override {
    received_ += bytes.size();
    if (received_ > largest_answer)
      throw Error(Status::too_large, "the model's answer is past the limit of 256 MiB");
    if (!is_stream(head)) {
      body_ += bytes;
      return;
    }
    events_.feed(bytes, [this](const std::string& data) { take(data); });
    const std::string_view content = reading_->response.message.content;
    if (streams && content.size() > streamed_)
      host_.reply_part(task_.message(), content.substr(std::exchange(streamed_, content.size())));
  }

  std::optional<Duration> on_end(const http::Head& head,
                                 const std::optional<http::Breakdown>& breakdown) override {
    if (is_stream(head)) {
      events_.finish([this](const std::string& data) { take(data); });
    } else if (breakdown) {
      if (breakdown->may_pass && attempt_ < retries_) return retry({});
      throw Error(Status::failed, "the model cannot be reached: " + breakdown->reason);
    } else if (head.status != 200) {
      if (is_worth_a_retry(head) && attempt_ < retries_) return retry(asked_wait(head));
      throw Error(status_for(head.status), "the model's server answered " +
                                               std::to_string(head.status) + ": " + complaint());
    } else {
      read(body_, &Reading::take_whole);
    }
    reading_->finish();
    if (reading_->embeddings) {
      model::answer(host_, task_.message(), *reading_->embeddings);
    } else {
      model::answer(host_, task_.message(), is_plain, reading_->response, streamed_);
    }
    task_.done();
    return std::nullopt;
  }

  void on_failure(Status status, std::string_view reason) override { task_.fail(reason, status); }

  bool is_plain = false;
  bool streams = false;

 private:
  static bool is_stream(const http::Head& head) {
    return head.status == 200 &&
           common::lower(head.field("content-type")).starts_with("text/event-stream");
  }

  void read(std::string_view text, void (Reading::*take_it)(const Json&)) {
    std::optional<plugbay::Glance> body;
    try {
      body.emplace(text);
    } catch (const Error&) {
      throw Error(Status::failed,
                  "the model's server sent what is not JSON: " + common::quoted(text));
    }
    throw_if_error(*body);
    ((*reading_).*take_it)(*body);
  }

  void take(const std::string& data) {
    data == "[DONE]" ? reading_->take_done() : read(data, &Reading::take_event);
  }

  std::string complaint() const try {
    return reason_in(plugbay::parse_json(body_));
  } catch (const Error&) {
    return common::quoted(body_);
  }

  Duration retry(std::optional<Duration> asked) {
    body_.clear();
    const Duration full =
        std::min(first_back_off * (1 << std::min(attempt_++, 8)), longest_back_off);
    return asked.value_or(full - full * static_cast<int>(host_.random() % 251) / 1000);
  }

  plugbay::Handle host_;
  plugbay::Deferred task_;
  std::unique_ptr<Reading> reading_;
  http::Events events_;
  std::string body_;
  std::size_t received_ = 0;
  std::size_t streamed_ = 0;
  int retries_;
  int attempt_ = 0;
};

}  // namespace

void Settings::check(plugbay::Mistakes& mistakes) const {
  http::check_url("base_url", base_url, mistakes);
  if (http::has_control_characters(key())) mistakes.add({"api_key"}, "it has a line break in it");
  http::check_access(headers, ca_file, mistakes);
}

std::string Settings::root() const {
  return std::string(common::trimmed(base_url, "/ "));
}

std::string Settings::key() const {
  return std::string(common::trimmed(api_key));
}

void fail_as_cut() {
  throw Error(Status::failed, "the model's stream was cut before its end");
}

void throw_if_error(const Json& body) {
  if (!plugbay::json_at(body, "error").is_null() || plugbay::text_at(body, "type") == "error")
    throw Error(Status::failed, "the model's server failed: " + reason_in(body));
}

std::string Provider::metadata_of(std::string_view description, bool embeds) {
  JsonObject all = plugbay::parse_json(R"({
    "role": "model", "protocols": ["model/1"], "metered": true, "effects": true, "repeatable": true,
    "max_concurrent_tasks": 4096, "ports": {"inputs": [], "outputs": ["out"]},
    "capabilities": {"streaming": true, "tool_calling": true}})")
                       .as_object();
  all["description"] = description;
  if (embeds) all["ports"].at("inputs").as_array().emplace_back(model::embed_port);
  return plugbay::to_text(all);
}

model::Call Provider::call_in(const plugbay::Message& message, const Settings& settings) {
  model::Call call(message);
  if (call.is_plain) {
    std::string& words = call.request.messages[0].content;
    words = common::with_valid_utf8(words);
  }
  if (!call.request.max_tokens) call.request.max_tokens = settings.max_tokens;
  if (!call.request.temperature) call.request.temperature = settings.temperature;
  return call;
}

void Provider::submit(plugbay::Context& ctx, const plugbay::Message& message,
                      const Settings& settings, Query query, bool is_plain) {
  const bool is_chat = message.port() != model::embed_port;
  if (is_chat && settings.extra.is_object()) {
    for (const auto& member : settings.extra.get_object())
      query.body[member.key()] = member.value();
  }
  auto exchange =
      std::make_unique<ModelExchange>(ctx, message, std::move(query.reading), settings.retries);
  exchange->is_plain = is_plain;
  exchange->streams = is_chat && streams(message);
  http::Request& request = exchange->request;
  request = {std::move(query.url), std::move(query.headers),
             plugbay::to_text(std::move(query.body)), settings.ca_file,
             exchange->streams ? 300s : 600s};
  if (!query.written.empty()) request.body.insert(1, query.written += ',');
  request.headers.emplace_back("Content-Type: application/json");
  request.headers.push_back("traceparent: " + common::traceparent_of(message.origin()));
  for (const auto& [name, value] : settings.headers)
    request.headers.push_back(std::string(name).append(": ").append(value));
  client_->start(message.id(), std::move(exchange));
}

}  // namespace models
