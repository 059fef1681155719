// Finds the files that plugin names stand for.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace plugbay::loader {

// Beside the program, built or installed.
std::filesystem::path bundled_plugin_dir();

// The libraries in a folder, by name. A missing folder has none.
std::vector<std::filesystem::path> libraries_in(const std::filesystem::path& folder);

// "counter" for counter.so and for libcounter.so.
std::string plugin_name_of(const std::filesystem::path& library);

// A path is taken relative to `base`. A name is sought in each folder, then among the bundled
// plugins. Throws an Error that says where it looked.
std::filesystem::path find_plugin(std::string_view name_or_path, const std::filesystem::path& base,
                                  std::vector<std::filesystem::path> folders);

}  // namespace plugbay::loader
