#include "loader/copy.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "kernel/ids.hpp"
#include "loader/finder.hpp"
#include "loader/refuse.hpp"
#include "loader/script.hpp"
#include "platform/files.hpp"
#include "platform/library_image.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay::loader {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_script = 16U << 20U;

std::string read_script(const fs::path& file) {
  std::string source = platform::read_finished_file(file, largest_script + 1).value_or("");
  if (source.size() > largest_script)
    refuse("is larger than a script may be, which is " + text::size_text(largest_script));
  if (source.starts_with("\xff\xfe") || source.starts_with("\xfe\xff"))
    refuse("is UTF-16; save it as UTF-8");
  return source;
}

platform::LibraryImage read_image(const fs::path& file) {
  platform::LibraryImage image(platform::read_finished_file(file).value_or(""));
  // Checked before opening, so that a stranger's constructors never run.
  if (!image.exports(entry_symbol))
    refuse("is not a Plugbay plugin: it does not export plugbay_entry (PLUGBAY_AGENT does that)");
  image.privatize_symbols();
  return image;
}

// Scripts share one copy of their loader, and so one mapping of it.
std::shared_ptr<const Copy> copy_of_loader(const fs::path& file, const fs::path& copies) {
  static std::mutex mutex;
  static std::map<std::pair<fs::path, std::string>, std::weak_ptr<const Copy>> made;
  const std::lock_guard lock(mutex);
  std::erase_if(made, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<const Copy>& known = made[{copies, platform::fingerprint(file)}];
  if (std::shared_ptr<const Copy> copy = known.lock()) return copy;
  try {
    auto copy = std::make_shared<const Copy>(file, copies);
    known = copy;
    return copy;
  } catch (const Error& error) {
    refuse(fmt::format("has a loader, {}, that {}", text::printable(file.string()), error.what()));
  }
}

}  // namespace

Copy::Copy(const fs::path& file, const fs::path& copies) {
  if (!fs::is_regular_file(file)) refuse(fs::exists(file) ? "is not a file" : "does not exist");
  code_.file = file;
  code_.folder = fs::canonical(file).parent_path();
  std::string bytes;
  std::string suffix(platform::library_suffix);
  if (const std::optional<fs::path> loader = loader_of(file)) {
    bytes = read_script(file);
    suffix = file.extension().string();
    loader_ = copy_of_loader(*loader, copies);
    code_.loader = loader_->code_.copy;
    wants_process_ = loader_->wants_process_;
    if (!wants_process_) interpreter_ = interpreter_of(code_, bytes);
  } else {
    const platform::LibraryImage image = read_image(file);
    bytes = image.bytes();
    wants_process_ = image.exports(process_symbol);
  }
  id_ = fmt::format("{:08x}", static_cast<std::uint32_t>(text::stable_hash(bytes)));
  code_.copy = fs::absolute(copies) /
               fmt::format("{}-{:016x}{}", file.stem().string(), kernel::random_bits(), suffix);
  platform::write_private_file(code_.copy, bytes);
}

Copy::~Copy() {
  platform::remove_once_unused(code_.copy);
}

}  // namespace plugbay::loader
