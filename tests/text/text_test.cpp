#include "text/text.hpp"

#include "support/harness.hpp"
#include "text/units.hpp"

using namespace plugbay;
using namespace plugbay::test;

TEST_CASE("durations and sizes are read as people write them") {
  CHECK(text::parse_duration("1.5 S") == 1500ms);
  CHECK(text::parse_duration("1h30m") == 90min);
  CHECK(text::parse_duration("2 minutes") == 2min);
  CHECK(text::parse_size("256 mib") == 256U << 20U);
  CHECK(text::parse_size("1.5kB") == 1500);
  for (const char* typed :
       {"", "30", "s", "-1s", "0s", "1h30", "1,5s", "nans", "infs", "99999999d"}) {
    CHECK_MESSAGE(failure_of([&] { text::parse_duration(typed); }).status() == Status::invalid,
                  typed);
  }
}

TEST_CASE("printable text holds nothing that a terminal obeys") {
  CHECK(text::printable("a\x1b[2J\r\n\xff\xc2\x9b é") == "a\\x1b[2J\\x0d\\n\\xff\\x9b é");
  CHECK(text::printable_lines("a\n\tb\a") == "a\n\tb\\x07");
  CHECK(text::shortened("aé", 2) == "a...");
}
