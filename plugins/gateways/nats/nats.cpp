#include "gateways/nats/clients.hpp"
#include "gateways/nats/link.hpp"

namespace nats {

class Nats {
 public:
  static constexpr bool blocking = true;
  static constexpr auto metadata = R"({
    "description": "Joins nodes through NATS with JetStream, and lets its clients reach agents.",
    "role": "link", "effects": true, "single": true, "ports": {"inputs": [], "outputs": []}})";

  plugbay::Config<Settings> config;

  void on_start(plugbay::Context& ctx) { parts_ = std::make_unique<Parts>(ctx.handle(), config); }
  void on_stop(plugbay::Context&) { parts_.reset(); }
  void on_message(plugbay::Context&, const plugbay::Message&) const {
    common::refuse("it takes no mail");
  }

  std::string stats() const {
    return parts_->connection.is_connected() ? R"({"connected":1})" : R"({"connected":0})";
  }

 private:
  struct Parts {
    Parts(const plugbay::Handle& host, const Settings& settings)
        : connection(host, settings), link(host, connection), clients(host, connection) {}

    Connection connection;
    Link link;
    Clients clients;
  };

  std::unique_ptr<Parts> parts_;
};

}  // namespace nats

PLUGBAY_AGENT(nats::Nats, "nats", "1.0.0")
