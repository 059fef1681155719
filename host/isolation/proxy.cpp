#include "isolation/proxy.hpp"

#include <plugbay/detail/output.hpp>

#include "isolation/idle_host.hpp"
#include "kernel/instance.hpp"

namespace plugbay::isolation {
namespace {

using namespace std::chrono_literals;

constexpr Duration usual_call_limit = 60s;

struct Proxy : plugbay_plugin {
  std::filesystem::path helper;
  std::shared_ptr<const loader::Copy> copy;
  kernel::ProcessLimits limits;
};

Worker& worker(void* instance) {
  return *static_cast<Worker*>(instance);
}

plugbay_status init(const plugbay_setup* setup, void** instance, plugbay_output* out) {
  return detail::guard(out, [&] {
    const Proxy& proxy = *static_cast<const Proxy*>(setup->plugin);
    auto made = std::make_unique<Worker>(
        proxy.helper, *proxy.copy,
        Worker::Options{setup->host, setup->self, std::string(view(setup->name)),
                        proxy.limits.memory, proxy.limits.call});
    detail::TextOutput description;
    plugbay_status status = made->call({Op::describe}, &description);
    if (status != PLUGBAY_OK) throw Error(static_cast<Status>(status), description.text);
    Packet call = Packet::with_text(Op::init, setup->config, setup->generation,
                                    static_cast<std::int64_t>(setup->self));
    call.message.name = setup->name;
    status = made->call({Op::load}, out);
    if (status == PLUGBAY_OK) status = made->call(call, out);
    if (status == PLUGBAY_OK) *instance = made.release();
    return status;
  });
}

template <Op op>
plugbay_status hook(void* instance, plugbay_output* out) {
  return worker(instance).call({op}, out);
}

plugbay_status start(void* instance, plugbay_output* out) {
  const plugbay_status status = hook<Op::start>(instance, out);
  if (status == PLUGBAY_OK) worker(instance).begin_serving();
  return status;
}

const void* extension(plugbay_bytes name, std::uint32_t) {
  static constexpr kernel::ProcessExtension process{
      [](void* instance) { return worker(instance).process_id(); },
      [](void* instance) -> kernel::Preview& { return worker(instance).preview(); }};
  return view(name) == kernel::ProcessExtension::name ? &process : nullptr;
}

}  // namespace

std::shared_ptr<const plugbay_plugin> make_proxy(const std::filesystem::path& helper,
                                                 std::shared_ptr<const loader::Copy> copy,
                                                 const loader::Description& description,
                                                 kernel::ProcessLimits limits) {
  if (limits.call == Duration::zero()) {
    limits.call = (description.flags & PLUGBAY_BLOCKS) != 0
                      ? Duration(kernel::limits::request_timeout)
                      : usual_call_limit;
  }
  auto proxy = std::make_shared<Proxy>(Proxy{{}, helper, std::move(copy), limits});
  proxy->flags = description.flags;
  proxy->state_version = description.state_version;
  proxy->init = init;
  proxy->destroy = [](void* instance) {
    const std::unique_ptr<Worker> owned(&worker(instance));
    owned->end_serving();
    owned->call({Op::destroy}, nullptr);
  };
  proxy->deliver = [](void* instance, const plugbay_message* message, plugbay_output* out) {
    return worker(instance).call({.op = Op::deliver, .message = *message}, out);
  };
  proxy->start = start;
  proxy->pause = hook<Op::pause>;
  proxy->resume = hook<Op::resume>;
  proxy->health = hook<Op::health>;
  proxy->stats = hook<Op::stats>;
  proxy->stop = [](void* instance, std::int32_t reason, plugbay_output* out) {
    worker(instance).set_stopping();
    return worker(instance).call({Op::stop, reason}, out);
  };
  proxy->interrupt = [](void* instance, plugbay_id task, plugbay_status reason) {
    worker(instance).call(Packet::with_id(Op::interrupt, task, reason), nullptr);
  };
  proxy->extension = extension;
  if (!description.saves) return proxy;
  proxy->save = hook<Op::save>;
  proxy->restore = [](void* instance, std::uint32_t version, plugbay_bytes state,
                      plugbay_output* out) {
    return worker(instance).call(Packet::with_text(Op::restore, state, version), out);
  };
  return proxy;
}

loader::Description describe_in_child(const std::filesystem::path& helper,
                                      const loader::Copy& copy) {
  Worker child(helper, copy, {.host = &idle_host(), .label = "(trial)"});
  detail::TextOutput answer;
  if (child.call({Op::describe}, &answer) == PLUGBAY_OK)
    return loader::Description::decoded(answer.text);
  throw Error(Status::bad_plugin,
              child.has_died() ? "crashed while loading: " + answer.text : answer.text);
}

std::string check_in_child(const std::filesystem::path& helper, const loader::Copy& copy,
                           std::string_view config) {
  Worker child(helper, copy, {.host = &idle_host(), .label = "(trial)"});
  detail::TextOutput description;
  detail::TextOutput answer;
  if (child.call({Op::describe}, &description) == PLUGBAY_OK &&
      child.call(Packet::with_text(Op::check, to_abi(config)), &answer) == PLUGBAY_OK)
    return answer.text;
  throw Error(Status::bad_plugin, "its plugin failed as it checked the config: " + answer.text);
}

}  // namespace plugbay::isolation
