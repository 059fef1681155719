// Mail that several of the plugins send.
#pragma once

#include <plugbay/plugin.hpp>

#include "native/work.hpp"

namespace bench {

// It borrows its argument.
template <class Plain>
plugbay::Payload binary(const Plain& plain) {
  return plugbay::Payload::binary(bytes_of(plain));
}

inline void end_run(plugbay::Context& ctx) {
  ctx.broadcast(plugbay::Payload::event(plugbay::shutdown_event));
  ctx.finish();
}

}  // namespace bench
