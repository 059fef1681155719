#include "loader/script.hpp"

#include <plugbay/detail/output.hpp>
#include <sstream>

#include "loader/installation.hpp"
#include "loader/library.hpp"
#include "loader/refuse.hpp"
#include "platform/files.hpp"
#include "text/text.hpp"

namespace plugbay::loader {
namespace {

const plugbay_loader& loader_in(const Library& library) {
  const plugbay_plugin* const plugin = library.descriptor();
  const bool has_extensions = plugin != nullptr && plugin->abi_version == PLUGBAY_ABI_VERSION &&
                              plugin->size >= sizeof *plugin && plugin->extension != nullptr;
  const auto* const loader = static_cast<const plugbay_loader*>(
      has_extensions ? plugin->extension(to_abi(PLUGBAY_LOADER_NAME), PLUGBAY_LOADER_REVISION)
                     : nullptr);
  if (loader == nullptr || loader->size < sizeof *loader ||
      (loader->command == nullptr && (loader->open == nullptr || loader->close == nullptr)))
    refuse("has a loader that does not offer " PLUGBAY_LOADER_NAME " in this host's revision");
  return *loader;
}

// Returns what the call wrote.
template <class Call>
std::string with_script(const Code& code, std::string_view source, const Call& call) {
  const std::string file = code.file.string();
  const std::string folder = code.folder.string();
  const std::string sdk = sdk_dir().string();
  const plugbay_script script{sizeof script,  0,          to_abi(source), to_abi(file),
                              to_abi(folder), to_abi(sdk)};
  detail::TextOutput out;
  if (call(&script, &out) != PLUGBAY_OK) refuse("cannot be loaded: " + text::printable(out.text));
  return out.text;
}

}  // namespace

std::vector<std::string> interpreter_of(const Code& code, std::string_view source) {
  const Library library(code.loader, code.folder);
  const plugbay_loader& loader = loader_in(library);
  std::vector<std::string> words;
  if (loader.command == nullptr) return words;
  std::istringstream written(with_script(code, source, loader.command));
  for (std::string word; std::getline(written, word, '\0');) words.push_back(word);
  if (words.empty()) refuse("has a loader that gives no command");
  return words;
}

std::shared_ptr<const plugbay_plugin> open_script(const Code& code, const plugbay_loader& loader) {
  const plugbay_plugin* plugin = nullptr;
  with_script(code, platform::read_file(code.copy).value_or(""),
              [&](const plugbay_script* script, plugbay_output* out) {
                return loader.open(script, &plugin, out);
              });
  return {plugin, loader.close};
}

std::shared_ptr<const plugbay_plugin> open_code(const Code& code) {
  struct Opened {
    std::unique_ptr<Library> library;
    std::shared_ptr<const plugbay_plugin> script;
  };
  const auto opened = std::make_shared<Opened>();
  const bool is_script = !code.loader.empty();
  opened->library = std::make_unique<Library>(is_script ? code.loader : code.copy, code.folder);
  if (!is_script) return {opened, opened->library->descriptor()};
  opened->script = open_script(code, loader_in(*opened->library));
  return {opened, opened->script.get()};
}

}  // namespace plugbay::loader
