#include <plugbay/tool.hpp>

struct Add {
  static constexpr auto description = "Adds two numbers.";
  long a = 0;
  long b = 0;

  static void describe(plugbay::Fields<Add>& fields) {
    fields.required("a", &Add::a);
    fields.required("b", &Add::b);
  }
  long call() const { return a + b; }
};
PLUGBAY_TOOL(Add, "add", "1.0.0")
