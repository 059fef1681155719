#include "gateways/nats/credentials.hpp"

#include <cstring>
#include <fstream>

#include "common/text.hpp"

namespace nats {
namespace {

// Empty if there is none. The library frees the complaint.
std::string part_of(const void* path, const std::string& heading, char** complaint) {
  const std::string& name = *static_cast<const std::string*>(path);
  std::ifstream file(name);
  bool is_next = false;
  for (std::string line; std::getline(file, line);) {
    if (is_next && !common::trimmed(line).empty()) return std::string(common::trimmed(line));
    is_next = is_next || line.find("BEGIN " + heading) != std::string::npos;
  }
  *complaint = strdup((name + " has no " + heading).c_str());
  return {};
}

natsStatus give_token(char** token, char** complaint, void* path) {
  const std::string text = part_of(path, "NATS USER JWT", complaint);
  if (text.empty()) return NATS_ERR;
  *token = strdup(text.c_str());
  return NATS_OK;
}

natsStatus sign(char** complaint, unsigned char** signature, int* size, const char* nonce,
                void* path) {
  const std::string seed = part_of(path, "USER NKEY SEED", complaint);
  return seed.empty() ? NATS_ERR : nats_Sign(seed.c_str(), nonce, signature, size);
}

}  // namespace

natsStatus sign_in_with(natsOptions* options, const std::string& path) {
  void* const closure = const_cast<std::string*>(&path);
  return natsOptions_SetUserCredentialsCallbacks(options, give_token, closure, sign, closure);
}

}  // namespace nats
