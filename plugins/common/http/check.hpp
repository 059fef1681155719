// The checks on a config that names a server.
#pragma once

#include <filesystem>
#include <plugbay/config.hpp>

#include "common/http/client.hpp"
#include "common/http/syntax.hpp"
#include "common/text.hpp"

namespace http {

inline void check_url(const std::string& key, const std::string& url, plugbay::Mistakes& mistakes) {
  try {
    if (Url(url).has_credentials) common::refuse("put its password in headers, which are secret");
  } catch (const plugbay::Error& error) {
    mistakes.add({key}, error.what());
  }
}

inline void check_access(const plugbay::Named<std::string>& headers, const std::string& ca_file,
                         plugbay::Mistakes& mistakes) {
  if (!ca_file.empty() && !std::filesystem::is_regular_file(ca_file))
    mistakes.add({"ca_file"}, "there is no such file");
  for (const auto& [name, value] : headers) {
    if (!is_token(name) || has_control_characters(value))
      mistakes.add({"headers", name}, "it cannot be a header");
  }
}

}  // namespace http
