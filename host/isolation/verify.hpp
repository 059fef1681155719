// Takes a library through what a reload does to it, in a child process, and prints each finding.
#pragma once

#include <plugbay/abi.h>

#include <span>
#include <string>
#include <vector>

#include "loader/copy.hpp"

namespace plugbay::isolation {

constexpr std::string_view verify_argument = "--verify-child";

// Returns why it is not safe to reload, if it is not.
std::string verify(const std::filesystem::path& helper, const loader::Copy& copy,
                   const std::string& config, const std::vector<std::string>& messages);

// The same for a plugin that runs in child processes anyway, and so leaves nothing behind.
std::string verify_in_children(const plugbay_plugin& proxy, const std::string& config,
                               const std::vector<std::string>& messages);

// The child's part. The arguments are those after verify_argument.
[[noreturn]] void run_verification(std::span<char*> arguments);

}  // namespace plugbay::isolation
