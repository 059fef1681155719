#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

#include "kernel/spec.hpp"
#include "loader/copy.hpp"
#include "loader/metadata.hpp"

namespace plugbay::runtime {

// What opening a library takes.
struct Loading {
  std::filesystem::path copies;
  std::filesystem::path helper;  // the plugbay program, for child processes
};

// One build of one plugin, which can run inside the host or in child processes.
class Plugin : public std::enable_shared_from_this<Plugin> {
 public:
  enum class Look { inside, in_child };

  explicit Plugin(std::shared_ptr<const plugbay_plugin> built_in);
  // Throws an Error that names the file and the cause. Looking in a child costs a few milliseconds,
  // and survives a library that crashes on being opened.
  Plugin(const std::filesystem::path& file, const Loading& loading, Look look);

  const loader::Description& description() const { return description_; }
  const loader::Metadata& metadata() const { return *metadata_; }
  const std::filesystem::path& file() const { return file_; }
  // Of the file, from just before it was read.
  const std::string& fingerprint() const { return fingerprint_; }
  // Null for a built-in one.
  const loader::Copy* copy() const { return copy_.get(); }

  // As <plugbay/check.h> gives them.
  Json mistakes_in(std::string_view config);
  kernel::Build build(const std::optional<kernel::ProcessLimits>& process);
  std::shared_ptr<const plugbay_plugin> proxy(kernel::ProcessLimits limits) const;

 private:
  // It is loaded for as long as an instance holds what this returns.
  std::shared_ptr<const plugbay_plugin> load();

  std::filesystem::path file_;
  std::filesystem::path helper_;
  std::string fingerprint_;
  std::shared_ptr<const loader::Copy> copy_;
  loader::Description description_;
  std::optional<loader::Metadata> metadata_;

  std::mutex mutex_;
  std::shared_ptr<const plugbay_plugin> opened_;
  std::size_t users_ = 0;
};

using PluginPtr = std::shared_ptr<Plugin>;

// The build that serves for each library, by the absolute path that it was found under.
using Libraries = std::map<std::filesystem::path, PluginPtr>;

}  // namespace plugbay::runtime
