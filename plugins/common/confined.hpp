#pragma once

#include <filesystem>
#include <fstream>

#include "common/text.hpp"

namespace common {

namespace fs = std::filesystem;

// A folder that no path may leave, by ".." or by a link.
class Confined {
 public:
  Confined(const fs::path& root, bool shows_hidden)
      : root_(fs::canonical(root)), shows_hidden_(shows_hidden) {}

  // The real path, which need not exist.
  fs::path resolve(const std::string& typed) const {
    if (typed.find('\0') != std::string::npos) refuse("a path cannot hold a zero byte");
    std::error_code error;
    const fs::path real = fs::weakly_canonical((root_ / typed).lexically_normal(), error);
    const fs::path inside = real.lexically_relative(root_);
    if (error || inside.empty() || *inside.begin() == "..")
      refuse(common::quoted(typed) + " is outside the root folder");
    fs::path so_far = root_;
    for (const fs::path& part : inside) {
      if (!shows_hidden_ && is_hidden(part)) refuse(common::quoted(typed) + " is hidden");
      so_far /= part;
      // Any link that is left leads to nothing yet, and so could lead anywhere.
      if (fs::is_symlink(fs::symlink_status(so_far)))
        refuse(common::quoted(typed) + " goes through a broken link");
    }
    return real;
  }

  std::string shown(const fs::path& real) const {
    return with_valid_utf8(real.lexically_relative(root_).generic_string());
  }

  static bool is_hidden(const fs::path& name) {
    return name != "." && name.string().starts_with('.');
  }

 private:
  fs::path root_;
  bool shows_hidden_;
};

// Without a BOM. Errors name the file as `shown`.
inline std::string read_text_file(const fs::path& file, const std::string& shown,
                                  std::size_t limit) {
  if (!fs::is_regular_file(file))
    refuse(common::quoted(shown) + (fs::exists(file) ? " is not a file" : " does not exist"));
  const std::uintmax_t size = fs::file_size(file);
  if (size > limit) {
    refuse(common::quoted(shown) + " has " + std::to_string(size) + " bytes, past the limit of " +
           std::to_string(limit));
  }
  std::string text(size, '\0');
  if (!std::ifstream(file, std::ios::binary).read(text.data(), static_cast<std::streamsize>(size)))
    refuse(common::quoted(shown) + " cannot be read");
  if (text.find('\0') != std::string::npos || !is_utf8(text))
    refuse(common::quoted(shown) + " is not text in UTF-8");
  return std::string(without_bom(text));
}

}  // namespace common
