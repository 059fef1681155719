#pragma once

#include "testing/test_file.hpp"

namespace plugbay::testing {

struct TestResult {
  std::string failure;  // empty if it passed
  std::string log = {};
  Duration took = Duration::zero();
};

// Runs the manifest afresh, in memory and in virtual time, without its send list. A mistake in the
// manifest is thrown.
TestResult run_test(const TestFile& file, const Test& test, const std::filesystem::path& manifest,
                    const std::filesystem::path& helper);

}  // namespace plugbay::testing
