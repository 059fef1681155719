#pragma once

#include <plugbay/error.hpp>
#include <string>

namespace plugbay::loader {

// `why` completes "FILE ...".
[[noreturn]] inline void refuse(const std::string& why) {
  throw Error(Status::bad_plugin, why);
}

}  // namespace plugbay::loader
