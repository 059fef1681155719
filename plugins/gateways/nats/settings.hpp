#pragma once

#include <filesystem>
#include <plugbay/config.hpp>
#include <sstream>

#include "common/text.hpp"

namespace nats {

struct Settings {
  std::string url;
  std::string space = "plugbay";
  std::string token;
  std::string user;
  std::string password;
  std::string credentials;
  std::string ca_file;
  std::string cert_file;
  std::string key_file;
  int replicas = 1;
  plugbay::Duration patience = std::chrono::seconds(10);

  static void describe(plugbay::Fields<Settings>& fields) {
    fields.optional("url", &Settings::url,
                    "Or several, with commas. By default $NATS_URL, or port 4222 here");
    fields
        .optional("namespace", &Settings::space, "Sets this system apart from others on the server")
        .set("pattern", "^[A-Za-z0-9_-]{1,64}$");
    fields.optional("token", &Settings::token).secret();
    fields.optional("user", &Settings::user);
    fields.optional("password", &Settings::password).secret();
    fields.optional("credentials", &Settings::credentials, "A .creds file").path();
    fields.optional("ca_file", &Settings::ca_file, "Certificates to trust; it turns TLS on").path();
    fields.optional("cert_file", &Settings::cert_file, "This node's own certificate").path();
    fields.optional("key_file", &Settings::key_file, "And its key").path();
    fields.optional("replicas", &Settings::replicas, "Servers that hold each stream").min(1).max(5);
    fields.optional("patience", &Settings::patience,
                    "With a silent node, before requests to it fail; 10s by default");
  }

  void check(plugbay::Mistakes& mistakes) const {
    if (url.find('@') != std::string::npos)
      mistakes.add({"url"}, "put its secret in `password` or `token`");
    for (const std::string& server : servers()) {
      if (server.find("://") != std::string::npos && !server.starts_with("nats://") &&
          !server.starts_with("tls://"))
        mistakes.add({"url"}, "it must begin with nats:// or tls://");
    }
    for (const auto& [key, file] : {std::pair("credentials", &credentials),
                                    {"ca_file", &ca_file},
                                    {"cert_file", &cert_file},
                                    {"key_file", &key_file}}) {
      if (!file->empty() && !std::filesystem::is_regular_file(*file))
        mistakes.add({key}, "there is no such file");
    }
    if (cert_file.empty() != key_file.empty()) mistakes.add({}, "give both cert_file and key_file");
    if (user.empty() != password.empty()) mistakes.add({}, "give both user and password");
    if (patience < std::chrono::seconds(2)) mistakes.add({"patience"}, "it must be at least 2s");
  }

  std::vector<std::string> servers() const {
    const char* const usual = std::getenv("NATS_URL");
    std::istringstream list(!url.empty()                      ? url
                            : usual != nullptr && *usual != 0 ? usual
                                                              : "nats://127.0.0.1:4222");
    std::vector<std::string> all;
    for (std::string each; std::getline(list, each, ',');)
      all.emplace_back(common::trimmed(each, " /"));
    return all;
  }
};

}  // namespace nats
