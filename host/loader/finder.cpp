#include "loader/finder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <plugbay/error.hpp>

#include "platform/library_image.hpp"
#include "platform/process.hpp"
#include "text/text.hpp"

namespace plugbay::loader {

namespace fs = std::filesystem;

fs::path bundled_plugin_dir() {
  return platform::executable_path().parent_path().parent_path() / "lib" / "plugbay";
}

std::vector<fs::path> libraries_in(const fs::path& folder) {
  std::vector<fs::path> files;
  if (!fs::is_directory(folder)) return files;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const fs::path& path = entry.path();
    if (path.extension() == platform::library_suffix &&
        !path.filename().string().starts_with('.')) {
      files.push_back(path);
    }
  }
  std::ranges::sort(files);
  return files;
}

std::string plugin_name_of(const fs::path& library) {
  const std::string stem = library.stem().string();
  return stem.starts_with("lib") && stem.size() > 3 ? stem.substr(3) : stem;
}

fs::path find_plugin(std::string_view name_or_path, const fs::path& base,
                     std::vector<fs::path> folders) {
  const fs::path given(name_or_path);
  if (given.has_parent_path()) return (base / given).lexically_normal();
  const bool has_suffix = given.extension() == platform::library_suffix;
  if (has_suffix && fs::exists(base / given)) return (base / given).lexically_normal();

  const std::string file = given.string() + std::string(has_suffix ? "" : platform::library_suffix);
  folders.push_back(bundled_plugin_dir());
  for (const fs::path& folder : folders) {
    fs::path plain = folder / file;
    fs::path prefixed = folder / ("lib" + file);
    if (fs::exists(plain) && fs::exists(prefixed) && !fs::equivalent(plain, prefixed)) {
      throw Error(Status::bad_plugin,
                  fmt::format("both {} and {} exist; remove the stale one",
                              text::printable(plain.string()), text::printable(prefixed.string())));
    }
    if (fs::exists(plain)) return plain;
    if (fs::exists(prefixed)) return prefixed;
  }

  std::vector<std::string> known;
  std::string places;
  for (const fs::path& folder : folders) {
    for (const fs::path& library : libraries_in(folder)) known.push_back(plugin_name_of(library));
    if (&folder != &folders.back()) places += folder.string() + " or ";
  }
  throw Error(Status::bad_plugin,
              fmt::format("plugin {} not found: there is no {} in {}the bundled plugins{}",
                          text::quoted(name_or_path), text::printable(file),
                          text::printable(places), text::suggestion(name_or_path, known)));
}

}  // namespace plugbay::loader
