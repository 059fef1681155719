#pragma once

#include <plugbay/abi.h>

#include <functional>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <vector>

namespace plugbay::kernel {

enum class Level { debug = PLUGBAY_DEBUG, info, warning, error };

// Gets one printable line. `source` is an instance's name, or empty for the host itself.
using LogSink = std::function<void(Level level, std::string_view source, std::string_view text)>;

// The way out for the host's own words. It keeps secrets out of them.
class Reporter {
 public:
  explicit Reporter(LogSink sink) : sink_(std::move(sink)) {}

  void add_secret(const std::string& secret);
  std::string masked(std::string_view text) const;
  // Masked, valid UTF-8 and of bounded length: fit to be stored or sent as a reason.
  std::string reason(std::string_view text) const;

  void log(Level level, std::string_view source, std::string_view text) const;

 private:
  LogSink sink_;
  mutable std::shared_mutex mutex_;
  std::vector<std::string> secrets_;  // longest first, as one may contain another
};

constexpr std::string_view secret_mask = "[secret]";

}  // namespace plugbay::kernel
