// Reads JSON that others wrote. What is missing, or of another type, counts as empty.
#pragma once

#include <plugbay/json.hpp>

#include <array>
#include <boost/json/monotonic_resource.hpp>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace plugbay {

// JSON that is read and then dropped, parsed with next to no allocation. A value that is to outlast
// it must be assigned to another, since a plain copy would share its memory.
class Glance {
 public:
  explicit Glance(std::string_view text) : value_(parse_json(text, max_json_depth, &memory_)) {}
  operator const Json&() const { return value_; }

 private:
  std::array<unsigned char, 8192> first_block_;
  boost::json::monotonic_resource memory_{first_block_.data(), first_block_.size()};
  Json value_;
};

inline const Json& json_at(const Json& object, std::string_view key) {
  static const Json null;
  const Json* found = object.is_object() ? object.get_object().if_contains(key) : nullptr;
  return found != nullptr ? *found : null;
}

inline std::string_view text_of(const Json& value) {
  return value.is_string() ? std::string_view(value.get_string()) : std::string_view();
}

inline std::span<const Json> items_of(const Json& value) {
  const JsonArray* array = value.if_array();
  return array != nullptr ? std::span(array->data(), array->size()) : std::span<const Json>();
}

inline std::string_view text_at(const Json& object, std::string_view key) {
  return text_of(json_at(object, key));
}

inline std::span<const Json> items_at(const Json& object, std::string_view key) {
  return items_of(json_at(object, key));
}

inline std::vector<std::string> texts_at(const Json& object, std::string_view key) {
  std::vector<std::string> texts;
  for (const Json& item : items_at(object, key)) texts.emplace_back(text_of(item));
  return texts;
}

inline std::int64_t integer_at(const Json& object, std::string_view key) {
  boost::json::error_code not_one;
  const auto number = json_at(object, key).to_number<std::int64_t>(not_one);
  return not_one ? 0 : number;
}

inline bool flag_at(const Json& object, std::string_view key) {
  const Json& value = json_at(object, key);
  return value.is_bool() && value.get_bool();
}

}  // namespace plugbay
