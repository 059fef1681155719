#include "expression.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numbers>
#include <plugbay/error.hpp>
#include <string>

namespace {

// Wider than the result, so that rounding errors stay out of the digits that are kept.
using Number = long double;

constexpr int deepest = 200;

struct Function {
  std::string_view name;
  Number (*apply)(Number);
};

constexpr auto functions = std::to_array<Function>({
    {"abs", [](Number x) { return std::abs(x); }},
    {"sqrt", [](Number x) { return std::sqrt(x); }},
    {"exp", [](Number x) { return std::exp(x); }},
    {"ln", [](Number x) { return std::log(x); }},
    {"log10", [](Number x) { return std::log10(x); }},
    {"sin", [](Number x) { return std::sin(x); }},
    {"cos", [](Number x) { return std::cos(x); }},
    {"tan", [](Number x) { return std::tan(x); }},
    {"floor", [](Number x) { return std::floor(x); }},
    {"ceil", [](Number x) { return std::ceil(x); }},
    {"round", [](Number x) { return std::round(x); }},
});

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Number whole() {
    const Number value = sum();
    if (more()) fail("expected an operator");
    return value;
  }

 private:
  [[noreturn]] void fail(const std::string& problem) const {
    throw plugbay::Error(plugbay::Status::invalid,
                         problem + (at_ < text_.size() ? " at character " + std::to_string(at_ + 1)
                                                       : " at the end"));
  }

  bool more() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return at_ < text_.size();
  }

  bool take(std::string_view symbol) {
    if (!more() || !text_.substr(at_).starts_with(symbol)) return false;
    at_ += symbol.size();
    return true;
  }

  Number sum() {
    Number value = product();
    for (bool plus = false; (plus = take("+")) || take("-");)
      value += plus ? product() : -product();
    return value;
  }

  Number product() {
    for (Number value = signed_power();;) {
      if (take("*")) {
        value *= signed_power();
      } else if (take("/")) {
        value /= divisor();
      } else if (take("%")) {
        value = std::fmod(value, divisor());
      } else {
        return value;
      }
    }
  }

  Number divisor() {
    const Number value = signed_power();
    if (value == 0) throw plugbay::Error(plugbay::Status::invalid, "division by zero");
    return value;
  }

  // -2^2 is -4, and 2^3^2 is 2^9.
  Number signed_power() {
    if (++depth_ > deepest) fail("it nests deeper than " + std::to_string(deepest) + " levels");
    Number value = 0;
    if (take("-")) {
      value = -signed_power();
    } else if (take("+")) {
      value = signed_power();
    } else {
      value = atom();
      if (take("^") || take("**")) value = std::pow(value, signed_power());
    }
    --depth_;
    return value;
  }

  Number bracketed() {
    if (!take("(")) fail("expected (");
    const Number value = sum();
    if (!take(")")) fail("expected )");
    return value;
  }

  Number atom() {
    if (!more()) fail("expected a number");
    if (text_[at_] == '(') return bracketed();
    if (std::isalpha(static_cast<unsigned char>(text_[at_])) != 0) return named();
    Number value = 0;
    const auto [end, error] =
        std::from_chars(text_.data() + at_, text_.data() + text_.size(), value);
    if (error != std::errc())
      fail(error == std::errc::result_out_of_range ? "the number is out of range"
                                                   : "expected a number");
    at_ = static_cast<std::size_t>(end - text_.data());
    return value;
  }

  Number named() {
    std::string name;
    for (const char c : text_.substr(at_)) {
      if (std::isalnum(static_cast<unsigned char>(c)) == 0) break;
      name += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    }
    const auto* const function = std::ranges::find(functions, name, &Function::name);
    if (function == functions.end() && name != "pi" && name != "e")
      fail("unknown name \"" + name.substr(0, 40) + '"');
    at_ += name.size();
    if (function != functions.end()) return function->apply(bracketed());
    return name == "pi" ? std::numbers::pi_v<Number> : std::numbers::e_v<Number>;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

double evaluate(std::string_view expression) {
  const Number exact = Parser(expression).whole();
  auto result = static_cast<double>(exact);
  if (!std::isfinite(result))
    throw plugbay::Error(plugbay::Status::invalid, "the result is too large, or not a real number");
  if (result == std::trunc(result) && std::abs(result) <= 0x1p53) return result + 0.0;
  std::array<char, 32> digits{};
  const auto written = std::to_chars(digits.data(), digits.data() + digits.size(), exact,
                                     std::chars_format::scientific, 14);
  std::from_chars(digits.data(), written.ptr, result);
  return result;
}
