#include <plugbay/tool.hpp>
#include <stdexcept>

struct Adder {
  static constexpr auto description = "Adds two numbers.";

  long long a = 0;
  long long b = 1;

  static void describe(plugbay::Fields<Adder>& fields) {
    fields.required("a", &Adder::a);
    fields.optional("b", &Adder::b);
  }

  long long call() const {
    if (a < 0) throw std::invalid_argument("a is negative");
    return a + b;
  }
};
PLUGBAY_TOOL(Adder, "adder", "1.0.0")
