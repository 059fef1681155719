#include "loader/installation.hpp"

#include "platform/library_image.hpp"
#include "platform/process.hpp"

namespace plugbay::loader {

namespace fs = std::filesystem;

namespace {

constexpr std::string_view bundled = "lib/plugbay";

fs::path find_installation() {
  fs::path own = platform::executable_path().parent_path().parent_path();
  if (fs::is_directory(own / bundled)) return own;
  const std::optional<fs::path> program = platform::find_on_path("plugbay");
  return program ? fs::canonical(*program).parent_path().parent_path() : own;
}

}  // namespace

const fs::path& installation() {
  static const fs::path folder = find_installation();
  return folder;
}

fs::path bundled_plugin_dir() {
  return (installation() / bundled).make_preferred();
}

fs::path sdk_dir() {
  return (installation() / "share/plugbay/sdk").make_preferred();
}

fs::path child_library() {
  return bundled_plugin_dir() / "child" / ("plugbay-child" + std::string(platform::library_suffix));
}

}  // namespace plugbay::loader
