#pragma once

#include <plugbay/abi.h>

#include <functional>
#include <memory>
#include <span>

#include "loader/code.hpp"

namespace plugbay::isolation {

using Opener = std::function<std::shared_ptr<const plugbay_plugin>(const loader::Code&)>;

// The words of the code, the memory limit, and a label for those who look at the process list.
constexpr std::size_t child_word_count = loader::Code::word_count + 2;

// Serves one instance of a plugin to the host that started this process.
[[noreturn]] void run_child(std::span<char*> words, const Opener& open);

}  // namespace plugbay::isolation
