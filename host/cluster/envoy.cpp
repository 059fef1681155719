#include "cluster/envoy.hpp"

#include <plugbay/plugin.hpp>

#include "kernel/abroad.hpp"

namespace plugbay::cluster {
namespace {

struct Envoy {
  void on_message(Context&, const Message&) const {}
};

}  // namespace

const runtime::PluginPtr& envoy_plugin() {
  using Definition = detail::Definition<Envoy, detail::DefaultFactory<Envoy>>;
  static const auto plugin =
      std::make_shared<runtime::Plugin>(std::make_shared<Definition>("envoy", "built-in"));
  return plugin;
}

kernel::SpecPtr envoy_for(kernel::Spec spec) {
  const bool declares_tools = spec.build.declares_tools;
  spec.is_envoy = true;
  spec.build = envoy_plugin()->build({});
  spec.build.declares_tools = declares_tools;
  spec.process.reset();
  spec.config = spec.masked_config = "{}";
  // Its own node applies these.
  spec.mailbox = {};
  spec.approval = {};
  spec.screen = nullptr;
  spec.persists = false;
  return std::make_shared<kernel::Spec>(std::move(spec));
}

kernel::SpecPtr courier_for(std::string_view node) {
  kernel::Spec spec;
  spec.name = courier_name(node);
  spec.parent = kernel::external_sender;  // so that no `apply` takes it for the manifest's
  spec.kind = kernel::Kind::service;
  return envoy_for(std::move(spec));
}

std::string courier_name(std::string_view node) {
  return std::string(kernel::courier_prefix).append(node);
}

}  // namespace plugbay::cluster
