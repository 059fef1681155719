#pragma once

#include "common/http/check.hpp"
#include "common/process/group.hpp"

namespace mcp {

struct Settings {
  std::vector<std::string> command;
  std::string folder = ".";
  plugbay::Named<std::string> environment;
  std::string url;
  std::string token;
  plugbay::Named<std::string> headers;
  std::string ca_file;
  std::string protocol = "auto";
  plugbay::Duration start_timeout = std::chrono::minutes(1);

  static void describe(plugbay::Fields<Settings>& fields) {
    fields.optional("command", &Settings::command, "The words that start a server on stdio")
        .set("minItems", 1);
    fields.optional("folder", &Settings::folder, "Where that runs").path();
    fields.optional("environment", &Settings::environment, "Besides PATH, HOME, LANG and TZ")
        .secret();
    fields.optional("url", &Settings::url, "Or else, of a server on Streamable HTTP");
    fields.optional("token", &Settings::token, "Sent to that as a bearer token").secret();
    fields.optional("headers", &Settings::headers, "For each request").secret();
    fields.optional("ca_file", &Settings::ca_file, "Certificates to trust").path();
    fields.optional("protocol", &Settings::protocol, "Which kind of revision to speak")
        .one_of({"auto", "handshake", "stateless"});
    fields.optional("start_timeout", &Settings::start_timeout,
                    "Until it has listed its tools; 1min by default");
  }

  void check(plugbay::Mistakes& mistakes) const {
    if (command.empty() == url.empty()) return mistakes.add({}, "give either `command` or `url`");
    if (!command.empty()) {
      launch().check(mistakes);
      if (!token.empty() || !headers.empty())
        mistakes.add({token.empty() ? "headers" : "token"},
                     "it is for `url`; a command takes `environment`");
      return;
    }
    http::check_url("url", url, mistakes);
    http::check_access(headers, ca_file, mistakes);
    if (http::has_control_characters(common::trimmed(token)))
      mistakes.add({"token"}, "it has a line break in it");
    if (!environment.empty()) mistakes.add({"environment"}, "it is for `command`");
  }

  process::Command launch() const { return {command, folder, environment}; }
};

}  // namespace mcp
