// Tests run in a child process, so that a plugin that crashes fails only its own test.
#pragma once

#include <functional>
#include <span>

#include "testing/runner.hpp"

namespace plugbay::testing {

constexpr std::string_view tests_argument = "--run-tests";

// Reports each test as it ends. What plugins print goes to standard error.
void run_in_child(const TestFile& file, const std::filesystem::path& manifest,
                  const std::function<void(const Test&, const TestResult&)>& report);

// The child's side. The arguments are the test file, the manifest, and the index to begin at.
[[noreturn]] void run_tests_from(std::span<char*> arguments);

}  // namespace plugbay::testing
