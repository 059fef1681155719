// JSON that is passed on as it was written, since parsing can change a number's last digits.
#pragma once

#include <plugbay/json.hpp>

#include "common/text.hpp"

namespace common {

// The text of a member of an object that is known to be valid JSON. Empty if there is none.
inline std::string_view raw_member(std::string_view object, std::string_view key) {
  std::string_view found;
  std::string_view name;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < object.size(); ++at) {
    const char c = object[at];
    if (c == '"') {
      for (++at; at < object.size() && object[at] != '"';) at += object[at] == '\\' ? 2 : 1;
    } else if (c == '{' || c == '[') {
      if (depth++ == 0) start = at + 1;
    } else if (depth == 1 && (c == ':' || c == ',' || c == '}')) {
      const std::string_view text = trimmed(object.substr(start, at - start));
      start = at + 1;
      if (c == ':') {
        name = text;
      } else if (name.find('\\') != std::string_view::npos
                     ? plugbay::parse_json(name).get_string() == key
                     : name.size() == key.size() + 2 && name.substr(1, key.size()) == key) {
        found = text;
      }
    } else if (c == '}' || c == ']') {
      --depth;
    }
  }
  return found;
}

// In valid JSON, a line break can only be white space.
inline std::string on_one_line(std::string_view json) {
  std::string line(json);
  std::erase_if(line, [](char c) { return c == '\n' || c == '\r'; });
  return line;
}

// Adds a member to the text of an object.
inline std::string with_member(std::string object, std::string_view key, std::string_view value) {
  object.pop_back();
  if (object.size() > 1) object += ',';
  plugbay::append_json_string(object, key);
  return std::move(object.append(":").append(value).append("}"));
}

}  // namespace common
