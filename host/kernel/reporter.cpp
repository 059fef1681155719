#include "kernel/reporter.hpp"

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <cctype>
#include <mutex>

#include "kernel/limits.hpp"
#include "text/text.hpp"

namespace plugbay::kernel {
namespace {

// A short value such as "1" is masked only as a whole word; inside words it would ruin every line.
bool counts_as_secret(std::string_view text, std::size_t at, std::size_t size) {
  const auto in_word = [text](std::size_t index) {
    return index < text.size() && std::isalnum(static_cast<unsigned char>(text[index])) != 0;
  };
  return size >= 4 || (!in_word(at - 1) && !in_word(at + size));
}

std::string without(std::string_view text, std::string_view secret) {
  std::string out;
  std::size_t copied = 0;
  for (std::size_t at = text.find(secret); at != std::string_view::npos;
       at = text.find(secret, std::max(at + 1, copied))) {
    if (!counts_as_secret(text, at, secret.size())) continue;
    out.append(text.substr(copied, at - copied)).append(secret_mask);
    copied = at + secret.size();
  }
  return out.append(text.substr(copied));
}

}  // namespace

void Reporter::add_secret(const std::string& secret) {
  // A plugin may print its whole config, in which the secret is escaped, or trim it first.
  const std::string json = boost::json::serialize(boost::json::string_view(secret));
  const std::unique_lock lock(mutex_);
  for (const std::string& form :
       {secret, json.substr(1, json.size() - 2), std::string(text::trimmed(secret))}) {
    if (text::trimmed(form).empty() || std::ranges::find(secrets_, form) != secrets_.end())
      continue;
    secrets_.insert(
        std::ranges::upper_bound(secrets_, form.size(), std::greater(), &std::string::size), form);
  }
}

std::string Reporter::masked(std::string_view text) const {
  std::string out(text);
  const std::shared_lock lock(mutex_);
  for (const std::string& secret : secrets_) out = without(out, secret);
  return out;
}

std::string Reporter::reason(std::string_view text) const {
  return text::with_valid_utf8(text::shortened(masked(text), limits::reason_bytes));
}

void Reporter::log(Level level, std::string_view source, std::string_view text) const {
  // What the host says holds no config, and a plugin's part in it has been through reason().
  sink_(level, source, text::printable(source.empty() ? std::string(text) : masked(text)));
}

}  // namespace plugbay::kernel
