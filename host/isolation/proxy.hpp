#pragma once

#include <memory>

#include "isolation/worker.hpp"
#include "loader/copy.hpp"
#include "loader/description.hpp"

namespace plugbay::isolation {

// A descriptor that runs each instance of a library in a process of its own. To the kernel it is
// one more plugin.
std::shared_ptr<const plugbay_plugin> make_proxy(const std::filesystem::path& helper,
                                                 std::shared_ptr<const loader::Copy> copy,
                                                 const loader::Description& description,
                                                 kernel::ProcessLimits limits);

// Opens the library in a child process, so that whatever it does on being opened harms nobody.
// Throws an Error that completes "FILE ...".
loader::Description describe_in_child(const std::filesystem::path& helper,
                                      const loader::Copy& copy);

// For a plugin that checks its config. Returns what it writes.
std::string check_in_child(const std::filesystem::path& helper, const loader::Copy& copy,
                           std::string_view config);

}  // namespace plugbay::isolation
