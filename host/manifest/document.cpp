#include <fmt/format.h>

#include "manifest/manifest.hpp"
#include "platform/files.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay::manifest {

NodePtr read_document(const std::filesystem::path& file, std::string_view kind,
                      Problems& problems) {
  if (std::filesystem::is_directory(file))
    problems.fail({}, fmt::format("this is a folder, not a {}", kind));
  std::optional<std::string> bytes;
  try {
    bytes = platform::read_file(file, 0, limits::file_bytes + 1);
  } catch (const std::system_error& error) {
    problems.fail({}, "cannot be read: " + error.code().message());
  }
  if (!bytes) problems.fail({}, fmt::format("there is no such {}", kind));
  if (bytes->size() > limits::file_bytes) {
    problems.fail({}, fmt::format("the {} is past the limit of {}", kind,
                                  text::size_text(limits::file_bytes)));
  }
  auto root = std::make_shared<Node>(*parse_yaml(*bytes, problems));
  std::erase_if(root->entries,
                [](const Entry& entry) { return text::lower(entry.key).starts_with("x-"); });
  return root;
}

}  // namespace plugbay::manifest
