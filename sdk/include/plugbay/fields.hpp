// Describes a struct once, to get both its JSON Schema and a reader for it.
#pragma once

#include <plugbay/json.hpp>

#include <concepts>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace plugbay {

template <class Struct>
class Fields;

// A mapping with the user's own keys, in the order written.
template <class Value>
using Named = std::vector<std::pair<std::string, Value>>;

// In a config, as "64KiB".
struct Size {
  std::size_t bytes = 0;
};

// In a config: the host checks that it leads to an agent, and starts that one first.
struct Address : std::string {};

namespace detail {

// How one C++ type appears in JSON.
template <class Value>
struct Shape {
  static JsonObject schema() { return Fields<Value>().schema(); }
  static Value read(const Json& json) { return Fields<Value>().read(json); }
};

template <>
struct Shape<Json> {
  static JsonObject schema() { return {}; }
  static Json read(const Json& json) { return json; }
};

template <>
struct Shape<bool> {
  static JsonObject schema() { return {{"type", "boolean"}}; }
  static bool read(const Json& json) { return json.as_bool(); }
};

template <>
struct Shape<std::string> {
  static JsonObject schema() { return {{"type", "string"}}; }
  static std::string read(const Json& json) { return std::string(json.as_string()); }
};

template <std::integral Integer>
struct Shape<Integer> {
  static JsonObject schema() {
    using Limits = std::numeric_limits<Integer>;
    JsonObject schema{{"type", "integer"}};
    if (sizeof(Integer) < 8 || !Limits::is_signed) schema["minimum"] = Limits::min();
    if (sizeof(Integer) < 8) schema["maximum"] = Limits::max();
    return schema;
  }
  static Integer read(const Json& json) { return json.to_number<Integer>(); }
};

template <std::floating_point Number>
struct Shape<Number> {
  static JsonObject schema() { return {{"type", "number"}}; }
  static Number read(const Json& json) { return static_cast<Number>(json.to_number<double>()); }
};

template <class Item>
struct Shape<std::vector<Item>> {
  static JsonObject schema() { return {{"type", "array"}, {"items", Shape<Item>::schema()}}; }
  static std::vector<Item> read(const Json& json) {
    std::vector<Item> items;
    for (const Json& item : json.as_array()) items.push_back(Shape<Item>::read(item));
    return items;
  }
};

// In a config, the host turns "30s" into nanoseconds.
template <>
struct Shape<Duration> {
  static JsonObject schema() { return {{"type", "string"}, {"format", "plugbay-duration"}}; }
  static Duration read(const Json& json) { return Duration(json.to_number<std::int64_t>()); }
};

template <>
struct Shape<Size> {
  static JsonObject schema() { return {{"type", "string"}, {"format", "plugbay-size"}}; }
  static Size read(const Json& json) { return {json.to_number<std::size_t>()}; }
};

template <>
struct Shape<Address> {
  static JsonObject schema() { return {{"type", "string"}, {"format", "plugbay-address"}}; }
  static Address read(const Json& json) { return {std::string(json.as_string())}; }
};

template <class Value>
struct Shape<Named<Value>> {
  static JsonObject schema() {
    return {{"type", "object"}, {"additionalProperties", Shape<Value>::schema()}};
  }
  static Named<Value> read(const Json& json) {
    Named<Value> all;
    for (const auto& member : json.as_object())
      all.emplace_back(member.key(), Shape<Value>::read(member.value()));
    return all;
  }
};

template <class Value>
struct Shape<std::optional<Value>> : Shape<Value> {};

}  // namespace detail

// Further rules for one field.
class Field {
 public:
  explicit Field(JsonObject& schema) : schema_(&schema) {}

  Field& min(double least) { return set("minimum", least); }
  Field& max(double most) { return set("maximum", most); }
  Field& one_of(const JsonArray& choices) { return set("enum", choices); }
  // The host keeps the value out of its logs, errors and listings.
  Field& secret() { return set("writeOnly", true); }
  // In a config: the host makes it absolute, from the manifest's folder.
  Field& path() { return set("format", "plugbay-path"); }
  // Any other JSON Schema keyword.
  Field& set(std::string_view keyword, const Json& value) {
    (*schema_)[keyword] = value;
    return *this;
  }

 private:
  JsonObject* schema_;
};

// Struct lists its members in `static void describe(plugbay::Fields<Struct>&)`. A member can be a
// bool, number, std::string, Json, another described struct, or a vector, Named or optional of
// those.
template <class Struct>
class Fields {
 public:
  Fields() { Struct::describe(*this); }

  template <class Value>
  Field required(std::string_view key, Value Struct::* member, std::string_view description = {}) {
    required_.emplace_back(key);
    return add(key, member, description);
  }

  // When the key is missing, the member keeps its initial value.
  template <class Value>
  Field optional(std::string_view key, Value Struct::* member, std::string_view description = {}) {
    Field field = add(key, member, description);
    if constexpr (std::is_arithmetic_v<Value> || std::same_as<Value, std::string>) {
      field.set("default", Json(Struct().*member));
    }
    return field;
  }

  JsonObject schema() const {
    return {{"type", "object"},
            {"properties", properties_},
            {"required", required_},
            {"additionalProperties", false}};
  }

  // For JSON that has passed schema().
  Struct read(const Json& json) const {
    Struct value{};
    for (const auto& reader : readers_) reader(value, json.as_object());
    return value;
  }

 private:
  template <class Value>
  Field add(std::string_view key, Value Struct::* member, std::string_view description) {
    readers_.emplace_back([key = std::string(key), member](Struct& out, const JsonObject& json) {
      const Json* given = json.if_contains(key);
      if (given == nullptr) return;
      try {
        out.*member = detail::Shape<Value>::read(*given);
      } catch (const std::exception&) {
        throw Error(Status::invalid, '"' + key + "\" is out of range or of the wrong type");
      }
    });
    JsonObject& schema = (properties_[key] = detail::Shape<Value>::schema()).as_object();
    if (!description.empty()) schema["description"] = description;
    return Field(schema);
  }

  JsonObject properties_;
  JsonArray required_;
  std::vector<std::function<void(Struct&, const JsonObject&)>> readers_;
};

}  // namespace plugbay
