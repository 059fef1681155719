#pragma once

#include <plugbay/json.hpp>
#include <string>

#include "cli/command.hpp"

namespace plugbay::cli {

// What `send`, `ask` and `call` say about a message besides its payload.
struct MessageOptions {
  std::string to;
  std::string priority = "normal";
  std::string type;
  std::string event;
  std::string session;
  bool json = false;
  Duration timeout = Duration::zero();

  void declare_delivery(Syntax& syntax, const std::string& timeout_help);
  void declare_content(Syntax& syntax);
  JsonObject header() const;
  // Throws a UsageError if it is meant to be JSON and is not.
  void check(std::string_view payload) const;
};

}  // namespace plugbay::cli
