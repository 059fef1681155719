// Exports a loader of scripts. <plugbay/loader.h> says what one does.
#pragma once

#include <plugbay/loader.h>

#include <plugbay/payload.hpp>

// Takes a plugbay_loader that lasts. Use it once, outside any namespace.
#define PLUGBAY_LOADER(loader)                                                                     \
  const plugbay_plugin* plugbay_entry() {                                                          \
    static const plugbay_plugin descriptor = [] {                                                  \
      plugbay_plugin plugin{};                                                                     \
      plugin.size = sizeof plugin;                                                                 \
      plugin.abi_version = PLUGBAY_ABI_VERSION;                                                    \
      plugin.extension = [](plugbay_bytes name, std::uint32_t revision) -> const void* {           \
        return ::plugbay::view(name) == PLUGBAY_LOADER_NAME && revision == PLUGBAY_LOADER_REVISION \
                   ? &(loader)                                                                     \
                   : nullptr;                                                                      \
      };                                                                                           \
      return plugin;                                                                               \
    }();                                                                                           \
    return &descriptor;                                                                            \
  }
