#include "loader/finder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "loader/installation.hpp"
#include "loader/refuse.hpp"
#include "platform/library_image.hpp"
#include "text/text.hpp"

namespace plugbay::loader {

namespace fs = std::filesystem;

namespace {

std::string suffix_of(const fs::path& file) {
  return text::lower(file.extension().string());
}

bool is_library(const fs::path& file) {
  return suffix_of(file) == platform::library_suffix;
}

bool is_plugin(const fs::path& file) {
  return is_library(file) || loader_of(file);
}

// The files in a folder that `name` could mean.
std::vector<fs::path> files_named(const std::string& name, const fs::path& folder) {
  std::vector<fs::path> files;
  const auto add = [&files](const fs::path& file) {
    const auto is_same = [&file](const fs::path& other) { return fs::equivalent(file, other); };
    if (fs::exists(file) && std::ranges::none_of(files, is_same)) files.push_back(file);
  };
  if (is_plugin(folder / name)) {
    add(folder / name);
    if (is_library(name)) add(folder / ("lib" + name));
    return files;
  }
  for (const char* prefix : {"", "lib"})
    add(folder / fmt::format("{}{}{}", prefix, name, platform::library_suffix));
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(folder, missing)) {
    if (entry.path().stem() == name && is_plugin(entry.path())) add(entry.path());
  }
  return files;
}

}  // namespace

std::optional<fs::path> loader_of(const fs::path& script) {
  if (!script.has_extension() || is_library(script)) return std::nullopt;
  const std::string name = suffix_of(script).substr(1) + std::string(platform::library_suffix);
  for (const fs::path& folder : {script.parent_path(), bundled_plugin_dir()}) {
    std::error_code too_long;
    if (fs::exists(folder / "loaders" / name, too_long)) return folder / "loaders" / name;
  }
  return std::nullopt;
}

std::vector<fs::path> plugins_in(const fs::path& folder) {
  std::vector<fs::path> files;
  if (!fs::is_directory(folder)) return files;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    // A script whose name begins with an underscore is there for other scripts to import.
    const bool is_hidden = name.starts_with('.') || (name.starts_with('_') && !is_library(name));
    if (!is_hidden && is_plugin(entry.path())) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

std::string plugin_name_of(const fs::path& file) {
  const std::string stem = file.stem().string();
  return is_library(file) && stem.starts_with("lib") && stem.size() > 3 ? stem.substr(3) : stem;
}

fs::path find_plugin(std::string_view name_or_path, const fs::path& base,
                     std::vector<fs::path> folders) {
  const fs::path given(name_or_path);
  const bool has_suffix = is_plugin(base / given);
  if (given.has_parent_path() || (has_suffix && fs::exists(base / given)))
    return (base / given).lexically_normal();

  folders.push_back(bundled_plugin_dir());
  for (const fs::path& folder : folders) {
    const std::vector<fs::path> files = files_named(given.string(), folder);
    if (files.size() == 1) return files.front();
    if (files.empty()) continue;
    refuse(fmt::format("both {} and {} exist; remove the stale one, or give the path of the other",
                       text::printable(files[0].string()), text::printable(files[1].string())));
  }

  std::vector<std::string> known;
  std::string places;
  for (const fs::path& folder : folders) {
    for (const fs::path& file : plugins_in(folder)) known.push_back(plugin_name_of(file));
    if (&folder != &folders.back()) places += folder.string() + " or ";
  }
  const std::string sought = has_suffix ? given.string()
                                        : fmt::format("{}{} or script of that name", name_or_path,
                                                      platform::library_suffix);
  refuse(fmt::format("plugin {} not found: there is no {} in {}the bundled plugins{}",
                     text::quoted(name_or_path), text::printable(sought), text::printable(places),
                     text::suggestion(name_or_path, known)));
}

}  // namespace plugbay::loader
