// The least that an agent can be.
#include <plugbay/plugin.hpp>

struct Idler {
  long received = 0;

  void on_message(plugbay::Context&, const plugbay::Message&) { ++received; }
};
PLUGBAY_AGENT(Idler, "idler", "1.0.0")
