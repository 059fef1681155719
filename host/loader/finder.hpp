// Finds the files that plugin names stand for: libraries, and scripts that have a loader.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace plugbay::loader {

// The library that opens files of this one's kind, if there is one.
std::optional<std::filesystem::path> loader_of(const std::filesystem::path& script);

// The plugins in a folder, by name. A missing folder has none.
std::vector<std::filesystem::path> plugins_in(const std::filesystem::path& folder);

// "counter" for counter.so, libcounter.so and counter.lua.
std::string plugin_name_of(const std::filesystem::path& file);

// A path is taken relative to `base`. A name is sought in each folder, then among the bundled
// plugins. Throws an Error that says where it looked.
std::filesystem::path find_plugin(std::string_view name_or_path, const std::filesystem::path& base,
                                  std::vector<std::filesystem::path> folders);

}  // namespace plugbay::loader
