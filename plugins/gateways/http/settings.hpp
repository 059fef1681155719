#pragma once

#include <plugbay/config.hpp>

#include "common/http/syntax.hpp"
#include "common/text.hpp"
#include "gateways/http/server.hpp"

namespace gateway {

struct Settings {
  std::string listen = "127.0.0.1:8080";
  std::string token;
  std::string client_token;
  bool require_token = true;
  std::vector<std::string> hosts;
  std::vector<std::string> origins;
  std::size_t max_connections = 4096;
  plugbay::Size max_body{16U << 20U};
  plugbay::Duration client_timeout = std::chrono::seconds(30);

  static void describe(plugbay::Fields<Settings>& fields) {
    fields.optional("listen", &Settings::listen, "An IP address and a port; 0 for any free one");
    fields.optional("token", &Settings::token, "For everything; made for you if empty").secret();
    fields.optional("client_token", &Settings::client_token, "For /mcp and /v1 alone").secret();
    fields.optional("require_token", &Settings::require_token, "Can be false only on loopback");
    fields.optional("hosts", &Settings::hosts, "Its names, besides localhost and IP addresses");
    fields.optional("origins", &Settings::origins, "Other sites whose pages may call it");
    fields.optional("max_connections", &Settings::max_connections).min(1);
    fields.optional("max_body", &Settings::max_body, "16MiB by default");
    fields.optional("client_timeout", &Settings::client_timeout,
                    "For a client that is slow to send or to read; 30s by default");
  }

  void check(plugbay::Mistakes& mistakes) const {
    try {
      if (!Endpoint(listen).is_loopback && !require_token)
        mistakes.add({"require_token"}, "it can be false only while `listen` is on loopback");
    } catch (const plugbay::Error& error) {
      mistakes.add({"listen"}, error.what());
    }
    for (const auto& [key, given] : {std::pair("token", &token), {"client_token", &client_token}}) {
      if (http::has_control_characters(common::trimmed(*given)))
        mistakes.add({key}, "it has a line break in it");
      if (!given->empty() && !require_token) mistakes.add({key}, "require_token is false");
    }
    if (!client_token.empty() && client_token == token)
      mistakes.add({"client_token"}, "it is the same as `token`, so it would open everything");
    for (std::size_t i = 0; i < hosts.size(); ++i) {
      if (hosts[i].empty() || hosts[i].find_first_of(":/* ") != std::string::npos)
        mistakes.add({"hosts", std::to_string(i)}, "write a name alone, as in agents.example.com");
    }
    for (std::size_t i = 0; i < origins.size(); ++i) {
      const std::string_view origin = common::trimmed(origins[i], "/");
      if (origin.find("://") == origin.npos || std::ranges::count(origin, '/') != 2 ||
          origin.find('*') != origin.npos)
        mistakes.add({"origins", std::to_string(i)}, "write a site, as in https://example.com");
    }
    if (client_timeout <= plugbay::Duration::zero())
      mistakes.add({"client_timeout"}, "it must be more than zero");
  }
};

}  // namespace gateway
