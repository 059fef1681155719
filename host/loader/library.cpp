#include "loader/library.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/core/demangle.hpp>
#include <boost/dll/shared_library.hpp>
#include <mutex>
#include <plugbay/error.hpp>

#include "kernel/ids.hpp"
#include "platform/files.hpp"
#include "platform/library_image.hpp"
#include "platform/process.hpp"
#include "text/text.hpp"

namespace plugbay::loader {
namespace {

namespace fs = std::filesystem;

constexpr const char* entry_symbol = "plugbay_entry";

platform::LibraryImage read_image(const fs::path& file) {
  if (!fs::is_regular_file(file)) {
    throw Error(Status::bad_plugin, fs::exists(file) ? "is not a file" : "does not exist");
  }
  platform::LibraryImage image(platform::read_finished_file(file).value_or(""));
  // Checked before opening, so that a stranger's constructors never run.
  if (!image.exports(entry_symbol)) {
    throw Error(
        Status::bad_plugin,
        "is not a Plugbay plugin: it does not export plugbay_entry (PLUGBAY_AGENT does that)");
  }
  image.privatize_symbols();
  return image;
}

// The system loader's own words, without Boost's around them and the copy's path in them.
std::string loader_reason(std::string what, const fs::path& opened) {
  constexpr std::string_view opening = "dlerror: ";
  constexpr std::string_view undefined = "undefined symbol: ";
  if (const std::size_t start = what.find(opening); start != std::string::npos) {
    what = what.substr(start + opening.size(), what.rfind("): ") - start - opening.size());
  }
  boost::replace_all(what, opened.string() + ": ", "");
  if (what.starts_with(undefined)) {
    what = std::string(undefined) + boost::core::demangle(what.c_str() + undefined.size());
  }
  return text::printable(what);
}

boost::dll::shared_library open(const fs::path& file) {
  try {
    // With lazy binding, a missing symbol would kill the host at its first use.
    return boost::dll::shared_library(
        fs::absolute(file), boost::dll::load_mode::rtld_now | boost::dll::load_mode::rtld_local);
  } catch (const std::exception& error) {
    throw Error(Status::bad_plugin,
                "cannot be opened: " + loader_reason(error.what(), fs::absolute(file)));
  }
}

}  // namespace

LibraryCopy::LibraryCopy(const fs::path& file, const fs::path& copies) {
  const platform::LibraryImage image = read_image(file);
  original_folder_ = fs::canonical(file).parent_path();
  id_ = fmt::format("{:08x}", static_cast<std::uint32_t>(text::stable_hash(image.bytes())));
  path_ = fs::absolute(copies) / fmt::format("{}-{:016x}{}", file.stem().string(),
                                             kernel::random_bits(), platform::library_suffix);
  platform::write_private_file(path_, image.bytes());
}

LibraryCopy::~LibraryCopy() {
  std::error_code ignored;
  fs::remove(path_, ignored);
}

struct Library::Opened {
  std::vector<boost::dll::shared_library> neighbours;
  boost::dll::shared_library library;
  // For one that may start threads: those it cannot have started; and once retired, those it may
  // have.
  std::optional<std::set<int>> threads;
};

Library::Library(const fs::path& copy, const fs::path& original_folder)
    : opened_(std::make_unique<Opened>()) {
  const platform::LibraryImage image(platform::read_file(copy).value_or(""));
  for (const fs::path& neighbour : image.neighbours(original_folder))
    opened_->neighbours.push_back(open(neighbour));
  if (image.may_start_threads()) opened_->threads = platform::thread_ids();
  opened_->library = open(copy);
  descriptor_ = opened_->library.get<decltype(plugbay_entry)>(entry_symbol)();
}

// Unmapping code under a running thread would crash the host, so a library that may have started
// one stays until every thread that appeared in its time has ended.
Library::~Library() {
  if (!opened_->threads) return;
  static std::mutex mutex;
  // Never freed, so that they outlast exit.
  static auto* const retired = std::make_unique<std::vector<std::unique_ptr<Opened>>>().release();
  const std::set<int> alive = platform::thread_ids();
  std::set<int> suspects = alive;
  for (const int earlier : *opened_->threads) suspects.erase(earlier);
  opened_->threads = std::move(suspects);
  const std::lock_guard lock(mutex);
  retired->push_back(std::move(opened_));
  std::erase_if(*retired, [&alive](const auto& each) {
    return std::ranges::none_of(*each->threads, [&alive](int id) { return alive.contains(id); });
  });
}

}  // namespace plugbay::loader
