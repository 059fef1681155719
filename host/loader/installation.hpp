// Where Plugbay's own files are, built or installed.
#pragma once

#include <filesystem>

namespace plugbay::loader {

// The folder that holds bin/: the running program's, or for a program that embeds the runtime, that
// of the plugbay on the PATH.
const std::filesystem::path& installation();

std::filesystem::path bundled_plugin_dir();
std::filesystem::path sdk_dir();
// What an interpreter loads to be a child process.
std::filesystem::path child_library();

}  // namespace plugbay::loader
