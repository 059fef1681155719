#pragma once

#include "gateways/http/settings.hpp"

namespace gateway {

enum class Access { anyone, client, owner };

// Who may call. Each check throws a Refusal.
class Guard {
 public:
  explicit Guard(Settings settings) : settings_(std::move(settings)) {}

  // Against pages of other sites, even under a name that they have pointed at this machine.
  void check_source(Exchange& exchange) const;
  void check_token(Exchange& exchange, Access needed) const;

 private:
  Settings settings_;
};

}  // namespace gateway
