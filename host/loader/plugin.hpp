#pragma once

#include <filesystem>
#include <memory>

#include "loader/metadata.hpp"

namespace plugbay::loader {

// A checked descriptor, from a library or from the program itself.
class Plugin {
 public:
  explicit Plugin(std::shared_ptr<const plugbay_plugin> descriptor,
                  std::filesystem::path file = {});
  // Throws an Error that names the file and the cause. The copy is made in `copies`.
  static std::shared_ptr<Plugin> open(const std::filesystem::path& file,
                                      const std::filesystem::path& copies);
  ~Plugin();
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;

  const plugbay_plugin& descriptor() const { return *descriptor_; }
  const Metadata& metadata() const { return metadata_; }
  const std::filesystem::path& file() const { return file_; }

  // Calls its load, once. Listing and checking do without.
  void load();

 private:
  std::shared_ptr<const plugbay_plugin> descriptor_;
  Metadata metadata_;
  std::filesystem::path file_;
  bool loaded_ = false;
};

}  // namespace plugbay::loader
