#pragma once

#include <memory>

#include "loader/code.hpp"

namespace plugbay::loader {

// A checked, private copy of a library or a script. The user's file can therefore be overwritten at
// any time, and the system's loader never mistakes a new build for an old one. The copy stays on
// disk for as long as this lives, so debuggers find its symbols.
class Copy {
 public:
  // Throws an Error that completes "FILE ...", or platform::FileBusy.
  Copy(const std::filesystem::path& file, const std::filesystem::path& copies);
  ~Copy();
  Copy(const Copy&) = delete;
  Copy& operator=(const Copy&) = delete;

  const Code& code() const { return code_; }
  // The same for the same bytes.
  const std::string& id() const { return id_; }
  // Whether it runs in child processes when the manifest does not say.
  bool wants_process() const { return wants_process_ || !interpreter_.empty(); }
  // The command that starts those processes, for a script that can run in no other.
  const std::vector<std::string>& interpreter() const { return interpreter_; }

 private:
  Code code_;
  std::string id_;
  bool wants_process_ = false;
  std::shared_ptr<const Copy> loader_;
  std::vector<std::string> interpreter_;
};

}  // namespace plugbay::loader
