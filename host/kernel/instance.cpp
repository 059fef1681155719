#include "kernel/instance.hpp"

#include <plugbay/detail/output.hpp>

#include "kernel/handles.hpp"
#include "kernel/host_api.hpp"
#include "kernel/kernel.hpp"

namespace plugbay::kernel {

Instance::Scope& Instance::current() {
  thread_local Scope scope;
  return scope;
}

Instance::Instance(Agent& agent, std::shared_ptr<const plugbay_plugin> plugin)
    : agent_(agent), plugin_(std::move(plugin)), handle_(Handles::all().open(*this)) {}

Instance::~Instance() {
  Handles::all().close(handle_);
  if (initialized_) plugin_->destroy(object_);
}

template <class Call>
Result Instance::call(const plugbay_origin& cause, std::string* output, const Call& call) {
  detail::TextOutput out;
  const Scope outer = std::exchange(current(), {this, cause});
  const plugbay_status status = call(&out);
  current() = outer;
  if (status == PLUGBAY_OK) {
    if (output != nullptr) *output = std::move(out.text);
    return {};
  }
  const Status failure = status < PLUGBAY_FAILED ? Status::failed : static_cast<Status>(status);
  return {failure,
          out.text.empty() ? "it gave no reason" : agent_.kernel().reporter.reason(out.text)};
}

Result Instance::call_hook(plugbay_status (*hook)(void*, plugbay_output*), std::string* output) {
  if (hook == nullptr) return {};
  return call({}, output, [&](plugbay_output* out) { return hook(object_, out); });
}

Result Instance::init(std::string_view config) {
  const std::string terminated(config);
  plugbay_setup setup{};
  setup.size = sizeof setup;
  setup.host = &host_api();
  setup.plugin = plugin_.get();
  setup.self = handle_;
  setup.name = to_abi(agent_.name());
  setup.config = to_abi(terminated);
  Result result =
      call({}, nullptr, [&](plugbay_output* out) { return plugin_->init(&setup, &object_, out); });
  initialized_ = result.ok();
  return result;
}

Result Instance::start() {
  started_ = true;
  Result result = call_hook(plugin_->start);
  started_ = result.ok();
  return result;
}

Result Instance::pause() {
  return call_hook(plugin_->pause);
}

Result Instance::resume() {
  return call_hook(plugin_->resume);
}

Result Instance::stop(std::int32_t reason, bool& pending) {
  if (!started_ || plugin_->stop == nullptr) return {};
  return call({}, nullptr, [&](plugbay_output* out) {
    const plugbay_status status = plugin_->stop(object_, reason, out);
    pending = status == PLUGBAY_PENDING;
    return pending ? PLUGBAY_OK : status;
  });
}

Result Instance::deliver(const Message& message, const plugbay_origin& cause, bool& pending) {
  return call(cause, nullptr, [&](plugbay_output* out) {
    const plugbay_status status = plugin_->deliver(object_, &message, out);
    pending = status == PLUGBAY_PENDING;
    return pending ? PLUGBAY_OK : status;
  });
}

void Instance::interrupt(Id task, Status reason) {
  if (plugin_->interrupt == nullptr) return;
  call({}, nullptr, [&](plugbay_output*) {
    plugin_->interrupt(object_, task, to_abi(reason));
    return PLUGBAY_OK;
  });
}

Result Instance::health() {
  return call_hook(plugin_->health);
}

std::string Instance::stats() {
  std::string json;
  call_hook(plugin_->stats, &json);
  return json;
}

}  // namespace plugbay::kernel
