// JSON content, on Boost.JSON. Link it: plugbay_add_plugin(... JSON), or -lboost_json.
#pragma once

#include <plugbay/error.hpp>
#include <plugbay/payload.hpp>

#include <algorithm>
#include <array>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <charconv>
#include <cmath>
#include <string>
#include <string_view>
#include <utility>

namespace plugbay {

using Json = boost::json::value;
using JsonObject = boost::json::object;
using JsonArray = boost::json::array;

constexpr std::size_t max_json_depth = 64;

inline Json parse_json(std::string_view text, std::size_t max_depth = max_json_depth,
                       boost::json::storage_ptr memory = {}) {
  boost::json::parse_options options;
  options.max_depth = max_depth;
  boost::json::error_code error;
  Json value = boost::json::parse(text, error, std::move(memory), options);
  if (error) throw Error(Status::invalid, "not valid JSON: " + error.message());
  return value;
}

// The shortest text that reads back as the same number: 0.1, where Boost.JSON writes 1E-1.
inline std::string to_text(double number) {
  if (!std::isfinite(number)) throw Error(Status::invalid, "JSON has no infinity or NaN");
  const bool whole = number == std::trunc(number) && std::abs(number) < 1e16;
  std::array<char, 32> digits{};
  char* const first = digits.data();
  char* const last = first + digits.size();
  const auto written = whole ? std::to_chars(first, last, number, std::chars_format::fixed)
                             : std::to_chars(first, last, number);
  return {first, written.ptr};
}

// Boost.JSON's writer costs more to set up than most texts take to write.
inline void append_json_string(std::string& out, std::string_view text) {
  const auto is_special = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
  out += '"';
  while (true) {
    const auto* const special = std::find_if(text.data(), text.data() + text.size(), is_special);
    const auto plain = static_cast<std::size_t>(special - text.data());
    out.append(text, 0, plain);
    if (plain == text.size()) break;
    constexpr std::string_view named = "\"\\\b\f\n\r\t";
    constexpr std::string_view digits = "0123456789abcdef";
    if (const std::size_t at = named.find(*special); at != std::string_view::npos) {
      (out += '\\') += R"("\bfnrt)"[at];
    } else {
      ((out += "\\u00") += digits[*special / 16]) += digits[*special % 16];
    }
    text.remove_prefix(plain + 1);
  }
  out += '"';
}

inline void append_json(std::string& out, const Json& value) {
  std::string_view separator;
  if (const JsonObject* object = value.if_object()) {
    out += '{';
    for (const auto& member : *object) {
      out += std::exchange(separator, ",");
      append_json_string(out, member.key());
      out += ':';
      append_json(out, member.value());
    }
    out += '}';
  } else if (const JsonArray* array = value.if_array()) {
    out += '[';
    for (const Json& item : *array) {
      out += std::exchange(separator, ",");
      append_json(out, item);
    }
    out += ']';
  } else if (value.is_string()) {
    append_json_string(out, value.get_string());
  } else if (value.is_int64()) {
    out += std::to_string(value.get_int64());
  } else {
    out += value.is_double() ? to_text(value.get_double()) : boost::json::serialize(value);
  }
}

inline std::string to_text(const Json& value) {
  std::string text;
  append_json(text, value);
  return text;
}

// A payload of JSON content: ctx.reply(msg, plugbay::json({{"total", 3}})).
inline Payload json(const Json& value) {
  return Payload::json(to_text(value));
}

}  // namespace plugbay
