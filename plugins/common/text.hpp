#pragma once

#include <utf8.h>

#include <algorithm>
#include <plugbay/error.hpp>
#include <string>
#include <string_view>

namespace common {

inline bool is_utf8(std::string_view text) {
  return utf8::is_valid(text.begin(), text.end());
}

// JSON holds nothing else.
inline std::string with_valid_utf8(std::string_view text) {
  if (is_utf8(text)) return std::string(text);
  // The space lets a sequence that is cut off at the end be replaced like any other.
  const std::string padded = std::string(text) + ' ';
  std::string valid;
  utf8::replace_invalid(padded.begin(), padded.end(), std::back_inserter(valid));
  valid.pop_back();
  return valid;
}

inline std::string_view without_bom(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

inline std::string_view trimmed(std::string_view text, std::string_view unwanted = " \t\r\n") {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(unwanted)));
  return text.substr(0, text.find_last_not_of(unwanted) + 1);
}

inline std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

// At most so many bytes, cut between characters.
inline std::string_view head(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return text;
  while (limit > 0 && (text[limit] & 0xc0) == 0x80) --limit;
  return text.substr(0, limit);
}

inline std::string quoted(std::string_view text) {
  constexpr std::size_t longest = 200;
  return '"' + with_valid_utf8(head(text, longest)) + (text.size() > longest ? "...\"" : "\"");
}

inline std::string joined(const auto& texts, std::string_view separator) {
  std::string all;
  std::string_view before;
  for (const auto& text : texts) all.append(std::exchange(before, separator)).append(text);
  return all;
}

[[noreturn]] inline void refuse(const std::string& why) {
  throw plugbay::Error(plugbay::Status::invalid, why);
}

}  // namespace common
