#pragma once

#include <boost/beast/core/detail/base64.hpp>
#include <string>
#include <string_view>

namespace common {

inline std::string base64(std::string_view bytes) {
  namespace codec = boost::beast::detail::base64;
  std::string encoded(codec::encoded_size(bytes.size()), '\0');
  encoded.resize(codec::encode(encoded.data(), bytes.data(), bytes.size()));
  return encoded;
}

}  // namespace common
