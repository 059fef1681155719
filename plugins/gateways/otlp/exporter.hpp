#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "common/http/check.hpp"
#include "gateways/otlp/spans.hpp"

namespace telemetry {

struct Settings {
  std::string url = "http://127.0.0.1:4318";
  std::string service_name = "plugbay";
  plugbay::Named<std::string> headers;
  std::string ca_file;
  plugbay::Duration interval = std::chrono::seconds(1);
  bool payloads = false;

  static void describe(plugbay::Fields<Settings>& fields) {
    fields.optional("url", &Settings::url, "Of a collector that takes OTLP over HTTP");
    fields.optional("service_name", &Settings::service_name);
    fields.optional("headers", &Settings::headers, "For each request").secret();
    fields.optional("ca_file", &Settings::ca_file, "Certificates to trust").path();
    fields.optional("interval", &Settings::interval, "Between exports; 1s by default");
    fields.optional("payloads", &Settings::payloads, "Whether spans hold prompts and results");
  }

  void check(plugbay::Mistakes& mistakes) const {
    http::check_url("url", url, mistakes);
    http::check_access(headers, ca_file, mistakes);
    if (interval < std::chrono::milliseconds(1))
      mistakes.add({"interval"}, "it must be at least 1ms");
  }
};

// Follows the journal on a thread of its own, so a slow collector holds up no agent.
class Exporter {
 public:
  // Leaves out the messages from before `since`, in nanoseconds since 1970.
  Exporter(const plugbay::Handle& host, const Settings& settings, std::int64_t since);
  // Gives what is left a last moment.
  ~Exporter();

  std::atomic<std::uint64_t> exported = 0;
  std::atomic<std::uint64_t> refused = 0;
  std::atomic<bool> is_failing = false;

 private:
  using Clock = std::chrono::steady_clock;
  struct Verdict {
    long status;  // 0 if there was no answer
    std::string reason;
    plugbay::Duration retry_after = {};
  };
  class Post;

  void run();
  // Returns whether there may be more.
  bool export_batch();
  void deliver(const std::string& body, std::size_t spans);
  const Json& facts_of(std::string_view agent);
  // Takes what the host says meanwhile. False if the time, or the last moment, has passed first.
  bool wait(Clock::duration longest, const std::function<bool()>& is_done);

  const Settings& settings_;
  const std::int64_t since_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<plugbay::Message> heard_;
  std::optional<Verdict> verdict_;
  Clock::time_point end_ = Clock::time_point::max();
  std::map<std::string, Json, std::less<>> facts_;
  bool has_started_ = false;
  Spans spans_;
  gateway::Door door_;
  http::Client client_;
  std::thread thread_;
};

}  // namespace telemetry
