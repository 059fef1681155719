#include "gateways/otlp/exporter.hpp"

namespace telemetry {

class Otlp {
 public:
  static constexpr auto metadata = R"({
    "description": "Exports the host's traces to an OpenTelemetry collector.",
    "effects": true, "single": true, "ports": {"inputs": [], "outputs": []}})";

  plugbay::Config<Settings> config;

  // The manifest's first messages are sent between the two.
  void on_init(plugbay::Context& ctx) { made_at_ = time_at(ctx); }
  void on_start(plugbay::Context& ctx) {
    exporter_ = std::make_unique<Exporter>(ctx.handle(), config,
                                           ctx.is_first_start() ? made_at_ : time_at(ctx));
  }
  void on_stop(plugbay::Context&) { exporter_.reset(); }
  void on_message(plugbay::Context&, const plugbay::Message&) const {
    common::refuse("it takes no mail");
  }

  // Always healthy: a collector that is down is no reason to restart a host.
  std::string stats() const {
    return plugbay::to_text(JsonObject{{"exported", exporter_->exported.load()},
                                       {"refused", exporter_->refused.load()},
                                       {"failing", exporter_->is_failing ? 1 : 0}});
  }

 private:
  static std::int64_t time_at(const plugbay::Context& ctx) {
    return ctx.now().time_since_epoch().count();
  }

  std::int64_t made_at_ = 0;
  std::unique_ptr<Exporter> exporter_;
};

}  // namespace telemetry

PLUGBAY_AGENT(telemetry::Otlp, "otlp", "1.0.0")
