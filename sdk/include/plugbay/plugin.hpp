// All that a plain C++ agent needs. JSON, typed config and tools have headers of their own, which
// keeps this one quick to compile.
#pragma once

#include <plugbay/context.hpp>
#include <plugbay/detail/definition.hpp>

// Exports Type as this library's plugin. Use it once, outside any namespace.
#define PLUGBAY_AGENT(Type, name, version)                                      \
  extern "C" PLUGBAY_EXPORT const plugbay_plugin* plugbay_entry(void) {         \
    static const ::plugbay::detail::Definition<Type> definition(name, version); \
    return &definition;                                                         \
  }
