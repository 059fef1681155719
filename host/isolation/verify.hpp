// Takes a library through what a reload does to it, in a child process, and prints each finding.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "loader/library.hpp"

namespace plugbay::isolation {

constexpr std::string_view verify_argument = "--verify-child";

// Returns why it is not safe to reload, if it is not.
std::string verify(const std::filesystem::path& helper, const loader::LibraryCopy& copy,
                   const std::string& config, const std::vector<std::string>& messages);

// The child's part. The arguments are those after verify_argument.
[[noreturn]] void run_verification(std::span<char*> arguments);

}  // namespace plugbay::isolation
