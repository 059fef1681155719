#include "journal/entry.hpp"

#include "support/harness.hpp"

using namespace plugbay;

TEST_CASE("stored metadata that is no object is a typed error") {
  plugbay_message message{};
  message.metadata = to_abi("7");
  CHECK_THROWS_AS(journal::to_json(message), Error);
}
