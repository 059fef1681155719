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
  bool json = false;
  Duration timeout = Duration::zero();

  void declare_delivery(Syntax& syntax, const std::string& timeout_help);
  void declare_content(Syntax& syntax);
  JsonObject header() const;
  // Throws a UsageError if it is meant to be JSON and is not.
  void check(std::string_view payload) const;
};

// Sends a request and prints its reply.
void ask_and_print(const Target& target, const MessageOptions& options, std::string_view payload,
                   bool stream);

}  // namespace plugbay::cli
