#include <algorithm>
#include <charconv>

#include "platform/file_steps.hpp"
#include "platform/process.hpp"

namespace plugbay::platform {

std::string read_in_steps(std::size_t limit,
                          const std::function<std::size_t(std::span<char>)>& read_some) {
  constexpr std::size_t longest_step = 1U << 20U;
  std::string content;
  while (content.size() < limit) {
    const std::size_t had = content.size();
    const std::size_t more =
        limit <= longest_step ? limit : std::clamp<std::size_t>(had, 1U << 14U, longest_step);
    content.resize(had + std::min(limit - had, more));
    const std::size_t got = read_some(std::span(content).subspan(had));
    content.resize(had + got);
    if (got == 0) break;
  }
  return content;
}

void replace_file(const Path& path, std::string_view content, bool durable) {
  Path draft = path;
  draft.replace_filename("draft");
  write_private_file(draft, content);
  if (durable) sync_to_disk(draft);
  move_over(draft, path, durable);
}

std::string note_of_holder() {
  return std::to_string(process_id()) + "       \n";
}

std::optional<int> FileLock::holder(const Path& path) {
  if (!is_held(path)) return std::nullopt;
  const std::string written = read_file(path).value_or("");
  int process = 0;
  std::from_chars(written.data(), written.data() + written.size(), process);
  return process;
}

}  // namespace plugbay::platform
