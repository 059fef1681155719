#pragma once

#include <nats/nats.h>

#include <string>

namespace nats {

// The .creds file is read at each connection, so it can be renewed. `path` must outlast `options`.
// The library's own reader takes a carriage return for a part of the key.
natsStatus sign_in_with(natsOptions* options, const std::string& path);

}  // namespace nats
