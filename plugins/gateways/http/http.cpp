#include <plugbay/protocols/directory.hpp>

#include "gateways/http/service.hpp"
#include "gateways/http/tokens.hpp"

namespace gateway {

class Http {
 public:
  static constexpr auto metadata = R"({
    "description": "Serves the host over HTTP: an API, MCP, OpenAI's chat, metrics and a dashboard.",
    "role": "gateway", "effects": true, "single": true, "ports": {"inputs": [], "outputs": []}})";

  plugbay::Config<Settings> config;

  void on_start(plugbay::Context& ctx) {
    Settings settings = config;
    std::string remark = settings.require_token ? "" : ", with no token";
    if (settings.require_token && common::trimmed(settings.token).empty()) {
      const plugbay::Profile own(ctx, ctx.name());
      const std::string file =
          std::string(plugbay::text_at(own.facts, "data_folder")) + "/" + ctx.name() + ".token";
      settings.token = token_in(std::u8string(file.begin(), file.end()));
      remark = "; its token is in " + file;
    }
    service_ = std::make_unique<Service>(ctx.handle(), settings);
    ctx.log("listening on " + service_->server().url() + remark);
    if (!Endpoint(settings.listen).is_loopback)
      ctx.warn("it has no TLS, so across a network, put a proxy that has in front of it");
  }
  void on_pause(plugbay::Context&) { service_->is_paused = true; }
  void on_resume(plugbay::Context&) { service_->is_paused = false; }
  void on_stop(plugbay::Context&) { service_.reset(); }
  void on_message(plugbay::Context&, const Message&) const { common::refuse("it takes no mail"); }

  std::string stats() const {
    return plugbay::to_text(JsonObject{{"url", service_->server().url()},
                                       {"connections", service_->server().connections()}});
  }

 private:
  std::unique_ptr<Service> service_;
};

}  // namespace gateway

PLUGBAY_AGENT(gateway::Http, "http", "1.0.0")
