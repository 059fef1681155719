#include "loader/plugin.hpp"

#include <fmt/format.h>

#include <plugbay/detail/output.hpp>

#include "kernel/host_api.hpp"
#include "loader/library.hpp"
#include "text/text.hpp"

namespace plugbay::loader {

Plugin::Plugin(std::shared_ptr<const plugbay_plugin> descriptor, std::filesystem::path file)
    : descriptor_(std::move(descriptor)), metadata_(descriptor_.get()), file_(std::move(file)) {}

std::shared_ptr<Plugin> Plugin::open(const std::filesystem::path& file,
                                     const std::filesystem::path& copies) {
  try {
    const auto library = std::make_shared<Library>(file, copies);
    return std::make_shared<Plugin>(
        std::shared_ptr<const plugbay_plugin>(library, library->descriptor()), file);
  } catch (const Error& error) {
    throw Error(Status::bad_plugin, text::printable(file.string()) + " " + error.what());
  } catch (const std::system_error& error) {
    throw Error(Status::bad_plugin, error.what());
  }
}

Plugin::~Plugin() {
  if (loaded_ && descriptor_->unload != nullptr) descriptor_->unload();
}

void Plugin::load() {
  if (loaded_) return;
  detail::TextOutput reason;
  if (descriptor_->load != nullptr &&
      descriptor_->load(&kernel::host_api(), &reason) != PLUGBAY_OK) {
    throw Error(Status::bad_plugin,
                fmt::format("plugin \"{}\" failed to load: {}", view(descriptor_->name),
                            text::printable(reason.text)));
  }
  loaded_ = true;
}

}  // namespace plugbay::loader
