#include "loader/library.hpp"

#include <algorithm>
#include <boost/dll/shared_library.hpp>
#include <mutex>

#include "loader/code.hpp"
#include "loader/refuse.hpp"
#include "platform/files.hpp"
#include "platform/library_image.hpp"
#include "platform/process.hpp"
#include "text/text.hpp"

namespace plugbay::loader {
namespace {

namespace fs = std::filesystem;

// An exception from a constructor would leave the system's loader locked, so it ends the process.
bool try_to_load(boost::dll::shared_library& library, const fs::path& file) noexcept {
  boost::dll::fs::error_code error;
  // With lazy binding, a missing symbol would kill the host at its first use.
  library.load(file, error, boost::dll::load_mode::rtld_now | boost::dll::load_mode::rtld_local);
  return !error;
}

boost::dll::shared_library open(const fs::path& file) {
  const fs::path whole = fs::absolute(file);
  boost::dll::shared_library library;
  if (!try_to_load(library, whole))
    refuse("cannot be opened: " + text::printable(platform::why_not_loaded(whole)));
  return library;
}

// A library that wants a process of its own brings a runtime, of which a process can hold one.
void claim_process_for(const fs::path& copy) {
  static const fs::path first = copy;
  if (copy == first) return;
  refuse(
      "wants a process of its own, and the host holds one such build already, which it cannot "
      "unload; leave out `isolation: none`");
}

}  // namespace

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
  if (image.exports(process_symbol)) claim_process_for(copy);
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
