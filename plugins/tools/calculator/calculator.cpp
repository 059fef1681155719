#include <plugbay/tool.hpp>
#include <string>

#include "expression.hpp"

struct Calculator {
  static constexpr auto description =
      "Evaluates arithmetic: + - * / % ^, brackets, pi, e, and abs, sqrt, exp, ln, log10, sin, "
      "cos, "
      "tan, floor, ceil and round.";
  static constexpr auto metadata = R"({"read_only": true})";

  std::string expression;

  static void describe(plugbay::Fields<Calculator>& fields) {
    fields.required("expression", &Calculator::expression, "Such as 2*(3+4)")
        .set("maxLength", 100'000);
  }

  double call() const { return evaluate(expression); }
};
PLUGBAY_TOOL(Calculator, "calculator", "1.0.0")
