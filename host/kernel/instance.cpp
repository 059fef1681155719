#include "kernel/instance.hpp"

#include <fmt/format.h>

#include <plugbay/detail/output.hpp>

#include "kernel/handles.hpp"
#include "kernel/host_api.hpp"
#include "kernel/kernel.hpp"
#include "text/text.hpp"

namespace plugbay::kernel {

Instance::Instance(Agent& agent, SpecPtr spec)
    : agent_(agent), spec_(std::move(spec)), handle_(Handles::all().open(*this)) {}

Instance::~Instance() {
  Handles::all().close(handle_);
  handle_ = 0;  // the scope below serves only to name it if it crashes
  if (!initialized_) return;
  call({this, "destroy"}, nullptr, [this](plugbay_output*) {
    plugin_->destroy(object_);
    return PLUGBAY_OK;
  });
}

template <class Call>
Result Instance::call(Scope scope, std::string* output, const Call& call) {
  detail::TextOutput out;
  Scope* const outer = std::exchange(running, &scope);
  const plugbay_status status = call(&out);
  running = outer;
  if (status != PLUGBAY_OK) [[unlikely]]
    return failure(status, out.text);
  if (output != nullptr) *output = std::move(out.text);
  return {};
}

Result Instance::failure(plugbay_status status, std::string_view reason) const {
  return {status < PLUGBAY_FAILED ? Status::failed : static_cast<Status>(status),
          reason.empty() ? "it gave no reason" : agent_.kernel().reporter.reason(reason)};
}

Result Instance::call_hook(const char* name, plugbay_status (*hook)(void*, plugbay_output*),
                           std::string* output) {
  if (hook == nullptr) return {};
  return call({this, name}, output, [&](plugbay_output* out) { return hook(object_, out); });
}

std::uint64_t Instance::random() {
  if (!agent_.kernel().timeline.is_virtual()) return random_bits();
  return text::stable_hash(fmt::format("{} {} {}", agent_.name(), generation_, draws_++));
}

const ProcessExtension& Instance::process() const {
  return *static_cast<const ProcessExtension*>(
      plugin_->extension(to_abi(ProcessExtension::name), 1));
}

int Instance::process_id() const {
  return spec_->process ? process().process_id(object_) : 0;
}

Preview& Instance::preview() const {
  return process().preview(object_);
}

Result Instance::init(std::uint32_t generation) {
  generation_ = generation;
  Result result = call({this, "load"}, nullptr, [this](plugbay_output* out) {
    return detail::guard(out, [this] {
      plugin_ = spec_->build.open();
      return PLUGBAY_OK;
    });
  });
  if (!result.ok()) return result;
  plugbay_setup setup{};
  setup.size = sizeof setup;
  setup.generation = generation;
  setup.host = &host_api();
  setup.plugin = plugin_.get();
  setup.self = handle_;
  setup.name = to_abi(agent_.name());
  setup.config = to_abi(spec_->config);
  result = call({this, "init"}, nullptr,
                [&](plugbay_output* out) { return plugin_->init(&setup, &object_, out); });
  initialized_ = result.ok();
  return result;
}

Result Instance::save(std::optional<SavedState>& state) {
  if (plugin_->save == nullptr) return {};
  SavedState saved{plugin_->state_version, {}};
  Result result = call_hook("save", plugin_->save, &saved.bytes);
  if (result.ok()) state = std::move(saved);
  return result;
}

Result Instance::restore(const std::optional<SavedState>& state) {
  if (!state) return {};
  if (plugin_->restore == nullptr)
    return {Status::unsupported, "it has no restore, so the saved state would be lost"};
  return call({this, "restore"}, nullptr, [&](plugbay_output* out) {
    return plugin_->restore(object_, state->version, to_abi(state->bytes), out);
  });
}

Result Instance::start() {
  phase_ = Phase::started;
  agent_.note_start(*this);
  Result result = call_hook("start", plugin_->start);
  if (!result.ok()) phase_ = Phase::stopped;
  return result;
}

Result Instance::pause() {
  return call_hook("pause", plugin_->pause);
}

Result Instance::resume() {
  return call_hook("resume", plugin_->resume);
}

Result Instance::stop(std::int32_t reason, bool& pending) {
  if (phase_ != Phase::started || plugin_->stop == nullptr) return {};
  closing_ = reason == PLUGBAY_STOP_FINAL;
  return call({this, "stop"}, nullptr, [&](plugbay_output* out) {
    const plugbay_status status = plugin_->stop(object_, reason, out);
    pending = status == PLUGBAY_PENDING;
    return pending ? PLUGBAY_OK : status;
  });
}

Result Instance::stop(std::int32_t reason) {
  bool pending = false;
  leaving_ = true;
  Result result = stop(reason, pending);
  phase_ = Phase::stopped;
  return result;
}

Result Instance::deliver(const Message& message, const plugbay_origin& cause, Take* take,
                         bool& pending) {
  return call({this, "deliver", cause, &message, take}, nullptr, [&](plugbay_output* out) {
    const plugbay_status status = plugin_->deliver(object_, &message, out);
    pending = status == PLUGBAY_PENDING;
    return pending ? PLUGBAY_OK : status;
  });
}

void Instance::interrupt(Id task, Status reason) {
  if (plugin_->interrupt == nullptr) return;
  call({this, "interrupt"}, nullptr, [&](plugbay_output*) {
    plugin_->interrupt(object_, task, to_abi(reason));
    return PLUGBAY_OK;
  });
}

Result Instance::health() {
  return call_hook("health", plugin_->health);
}

std::string Instance::stats() {
  std::string json;
  call_hook("stats", plugin_->stats, &json);
  return json;
}

}  // namespace plugbay::kernel
