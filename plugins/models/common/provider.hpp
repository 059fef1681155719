// What the plugins of all model providers share: config, transport, retries and answering.
#pragma once

#include <plugbay/config.hpp>
#include <plugbay/protocols/model.hpp>

#include "common/http/client.hpp"

namespace models {

using plugbay::Json;
using plugbay::JsonArray;
using plugbay::JsonObject;
namespace model = plugbay::model;

struct Settings {
  std::string base_url;
  std::string model;
  std::string api_key;
  std::optional<std::int64_t> max_tokens;
  std::optional<double> temperature;
  int retries = 2;
  std::string ca_file;
  plugbay::Named<std::string> headers;
  Json extra;

  template <class Own>
  static void describe(plugbay::Fields<Own>& fields) {
    fields.template required<std::string>("model", &Own::model, "Its name at the provider");
    fields.template optional<std::string>("base_url", &Own::base_url);
    fields.template optional<std::string>("api_key", &Own::api_key).secret();
    fields.template optional<decltype(max_tokens)>("max_tokens", &Own::max_tokens).min(1);
    fields.template optional<decltype(temperature)>("temperature", &Own::temperature).min(0);
    fields.template optional<int>("retries", &Own::retries).min(0).max(100);
    fields.template optional<std::string>("ca_file", &Own::ca_file, "Certificates to trust").path();
    fields.template optional<decltype(headers)>("headers", &Own::headers, "For each request")
        .secret();
    fields.template optional<Json>("extra", &Own::extra, "More keys for each chat request's body")
        .set("type", "object");
  }
  void check(plugbay::Mistakes& mistakes) const;
  // Without a last slash.
  std::string root() const;
  std::string key() const;
};

// Reads one answer of the provider's, whole or event by event. What it is given is a Glance.
class Reading {
 public:
  virtual ~Reading() = default;

  virtual void take_whole(const Json& body) = 0;
  virtual void take_event(const Json& event) = 0;
  virtual void take_done() {}
  // Throws if a stream has not come to its end.
  virtual void finish() {}

  model::Response response;  // whose content only grows
  std::optional<model::Embeddings> embeddings;
};

[[noreturn]] void fail_as_cut();
// Throws what an error object says, if this holds one.
void throw_if_error(const Json& body);

struct Query {
  std::string url;
  std::vector<std::string> headers;
  JsonObject body;
  std::unique_ptr<Reading> reading;
  std::string written = {};  // more members of the body, as text
};

class Provider {
 public:
  void on_start(plugbay::Context&) { client_.emplace(); }
  void on_interrupt(plugbay::Context&, plugbay::Id task) { client_->cancel(task); }

 protected:
  static std::string metadata_of(std::string_view description, bool embeds);
  // Fills in what the request leaves to the config.
  static model::Call call_in(const plugbay::Message& message, const Settings& settings);
  // The first part of a stream that a crash cut short has been sent already.
  static bool streams(const plugbay::Message& message) {
    return message.wants_stream() && !message.is_redelivery();
  }
  void submit(plugbay::Context& ctx, const plugbay::Message& message, const Settings& settings,
              Query query, bool is_plain);

 private:
  std::optional<http::Client> client_;
};

}  // namespace models
