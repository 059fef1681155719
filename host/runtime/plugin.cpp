#include "runtime/plugin.hpp"

#include <fmt/format.h>

#include <plugbay/detail/output.hpp>

#include "isolation/proxy.hpp"
#include "kernel/host_api.hpp"
#include "loader/script.hpp"
#include "platform/files.hpp"
#include "text/text.hpp"

namespace plugbay::runtime {

Plugin::Plugin(std::shared_ptr<const plugbay_plugin> built_in)
    : description_(built_in.get()), metadata_(description_), opened_(std::move(built_in)) {}

Plugin::Plugin(const std::filesystem::path& file, const Loading& loading, Look look)
    : file_(file), helper_(loading.helper), fingerprint_(platform::fingerprint(file)) {
  try {
    copy_ = std::make_shared<loader::Copy>(file, loading.copies);
    if (look == Look::inside && !copy_->wants_process()) opened_ = loader::open_code(copy_->code());
    description_ = opened_ ? loader::Description(opened_.get())
                           : isolation::describe_in_child(helper_, *copy_);
    metadata_.emplace(description_);
  } catch (const std::system_error& error) {
    throw Error(Status::bad_plugin, error.what());
  } catch (const std::runtime_error& error) {
    throw Error(Status::bad_plugin, text::printable(file.string()) + " " + error.what());
  }
}

Json Plugin::mistakes_in(std::string_view config) try {
  if (!description_.checks_config) return {};
  const std::lock_guard lock(mutex_);
  detail::TextOutput found;
  if (opened_) {
    loader::config_check_of(*opened_)->check(to_abi(config), &found);
  } else {
    found.text = isolation::check_in_child(helper_, *copy_, config);
  }
  return found.text.empty() ? Json() : parse_json(found.text);
} catch (const Error& error) {
  return JsonArray{JsonObject{{"problem", error.what()}}};
}

kernel::Build Plugin::build(const std::optional<kernel::ProcessLimits>& process) {
  return {.plugin = description_.name,
          .version = description_.version,
          .id = copy_ ? copy_->id() : "",
          .file = file_.string(),
          .flags = description_.flags,
          .saves = description_.saves,
          .has_effects = metadata_->has_effects,
          .repeatable = metadata_->repeatable,
          .is_metered = metadata_->is_metered,
          .has_independent_tasks = metadata_->has_independent_tasks,
          .identity = this,
          .open = [self = shared_from_this(), process] {
            return process ? self->proxy(*process) : self->load();
          }};
}

std::shared_ptr<const plugbay_plugin> Plugin::proxy(kernel::ProcessLimits limits) const {
  return isolation::make_proxy(helper_, copy_, description_, limits);
}

std::shared_ptr<const plugbay_plugin> Plugin::load() {
  const std::lock_guard lock(mutex_);
  try {
    if (!opened_) opened_ = loader::open_code(copy_->code());
  } catch (const Error& error) {
    throw Error(Status::bad_plugin, text::printable(file_.string()) + " " + error.what());
  }
  detail::TextOutput reason;
  if (users_ == 0 && opened_->load != nullptr &&
      opened_->load(&kernel::host_api(), &reason) != PLUGBAY_OK) {
    throw Error(Status::bad_plugin,
                fmt::format("plugin \"{}\" failed to load: {}", description_.name, reason.text));
  }
  ++users_;
  return {opened_.get(), [self = shared_from_this()](const plugbay_plugin* descriptor) {
            const std::lock_guard held(self->mutex_);
            if (--self->users_ > 0) return;
            if (descriptor->unload != nullptr) descriptor->unload();
            if (self->copy_) self->opened_.reset();
          }};
}

}  // namespace plugbay::runtime
