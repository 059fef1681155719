#include "models/anthropic/messages.hpp"

namespace models::anthropic {

constexpr std::string_view first_version = "2023-06-01";

struct OwnSettings : Settings {
  OwnSettings() { base_url = "https://api.anthropic.com"; }

  std::string version{first_version};

  static void describe(plugbay::Fields<OwnSettings>& fields) {
    Settings::describe(fields);
    fields.optional("version", &OwnSettings::version, "For the header anthropic-version")
        .set("pattern", "^[0-9]{4}-[0-9]{2}-[0-9]{2}$");
  }
};

struct Agent : Provider {
  plugbay::Config<OwnSettings> config;

  static std::string metadata() { return metadata_of("A model behind Anthropic's API.", false); }

  void on_message(plugbay::Context& ctx, const plugbay::Message& message) {
    const model::Call call = call_in(message, config);
    const std::string root = config.root();
    Query query{root + (root.ends_with("/v1") ? "/messages" : "/v1/messages"),
                {"anthropic-version: " + config.version},
                body_of(call.request, streams(message)),
                reading()};
    query.body["model"] = config.model;
    if (!config.key().empty()) {
      query.headers.push_back(
          (config.version == first_version ? "x-api-key: " : "Authorization: Bearer ") +
          config.key());
    }
    submit(ctx, message, config, std::move(query), call.is_plain);
  }
};

}  // namespace models::anthropic

PLUGBAY_AGENT(models::anthropic::Agent, "anthropic", "1.0.0")
