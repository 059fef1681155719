#include "isolation/child.hpp"

#include <cstdio>
#include <plugbay/detail/output.hpp>
#include <thread>

#include "isolation/remote_host.hpp"
#include "kernel/clock.hpp"
#include "kernel/message.hpp"
#include "kernel/message_pool.hpp"
#include "loader/description.hpp"
#include "platform/child_process.hpp"
#include "platform/process.hpp"
#include "platform/shared_memory.hpp"

namespace plugbay::isolation {
namespace {

constexpr std::chrono::milliseconds memory_check_period{5};
// Commands and urgent mail wait for it.
constexpr std::chrono::microseconds longest_run_ahead{50};

void check_memory(std::uint64_t limit) {
  if (limit > 0 && platform::resident_bytes() > limit) platform::exit_now(out_of_memory_code);
}

// However the host has died, its end of the channel closes; and this thread runs even if the plugin
// is in an endless loop.
void keep_watch(const platform::LocalStream& host, std::uint64_t memory_limit) {
  while (!host.wait_for_hang_up(memory_limit > 0 ? std::optional(memory_check_period)
                                                 : std::nullopt)) {
    check_memory(memory_limit);
  }
  platform::kill_own_group();
}

class Child {
 public:
  Child(loader::Code code, const Opener& open, const plugbay_host& host)
      : code_(std::move(code)), open_(open), host_(host) {}

  plugbay_status perform(const Packet& call, plugbay_output* out) {
    const auto hook = [&](auto member) {
      return (*plugin_).*member == nullptr ? PLUGBAY_OK : ((*plugin_).*member)(instance_, out);
    };
    const auto small = static_cast<std::int32_t>(call.first);
    switch (call.op) {
      case Op::describe:
        return describe(out);
      case Op::check:
        loader::config_check_of(*plugin_)->check(call.message.payload, out);
        return PLUGBAY_OK;
      case Op::load:
        return plugin_->load == nullptr ? PLUGBAY_OK : plugin_->load(&host_, out);
      case Op::init:
        return init(call, out);
      case Op::deliver:
        return plugin_->deliver(instance_, kernel::Message::make(call.message).get(), out);
      case Op::start:
        return hook(&plugbay_plugin::start);
      case Op::pause:
        return hook(&plugbay_plugin::pause);
      case Op::resume:
        return hook(&plugbay_plugin::resume);
      case Op::health:
        return hook(&plugbay_plugin::health);
      case Op::stats:
        return hook(&plugbay_plugin::stats);
      case Op::save:
        return hook(&plugbay_plugin::save);
      case Op::stop:
        return plugin_->stop == nullptr ? PLUGBAY_OK : plugin_->stop(instance_, small, out);
      case Op::restore:
        return restore(call, out);
      case Op::interrupt:
        if (plugin_->interrupt != nullptr)
          plugin_->interrupt(instance_, call.message.parent, small);
        return PLUGBAY_OK;
      case Op::destroy:
        return destroy();
      default:
        return PLUGBAY_UNSUPPORTED;
    }
  }

 private:
  plugbay_status describe(plugbay_output* out) {
    return detail::guard(out, [&] {
      plugin_ = open_(code_);
      out->write(out, to_abi(loader::Description(plugin_.get()).encoded()));
      return PLUGBAY_OK;
    });
  }

  plugbay_status init(const Packet& call, plugbay_output* out) {
    // Copied, because the packet's bytes last only until the plugin's first call to the host.
    const kernel::MessagePtr texts = kernel::Message::make(call.message);
    plugbay_setup setup{};
    setup.size = sizeof setup;
    setup.generation = static_cast<std::uint32_t>(call.first);
    setup.host = &host_;
    setup.plugin = plugin_.get();
    setup.self = static_cast<plugbay_instance>(call.second);
    setup.name = texts->name;
    setup.config = texts->payload;
    return plugin_->init(&setup, &instance_, out);
  }

  plugbay_status restore(const Packet& call, plugbay_output* out) {
    const std::string state(call.text());
    return plugin_->restore(instance_, static_cast<std::uint32_t>(call.first), to_abi(state), out);
  }

  plugbay_status destroy() {
    plugin_->destroy(instance_);
    if (plugin_->unload != nullptr) plugin_->unload();
    plugin_.reset();
    std::fflush(nullptr);
    return PLUGBAY_OK;
  }

  loader::Code code_;
  const Opener& open_;
  const plugbay_host& host_;
  std::shared_ptr<const plugbay_plugin> plugin_;
  void* instance_ = nullptr;
};

}  // namespace

void run_child(std::span<char*> words, const Opener& open) {
  const platform::SharedMemory memory(platform::inherited_descriptor(2), sizeof(Shared));
  Shared& shared = *static_cast<Shared*>(memory.data());
  Channel calls{platform::LocalStream(platform::inherited_descriptor(0)),
                Hatch(shared.to_child, shared.to_host)};
  Channel threads{platform::LocalStream(platform::inherited_descriptor(1))};
  const std::uint64_t memory_limit = std::stoull(words[loader::Code::word_count]);
  std::thread(keep_watch, std::cref(calls.stream()), memory_limit).detach();

  kernel::MessagePool::here().keep_at_most(64);
  Child child(loader::Code::from_words(words), open, connect_to_host(calls, threads));
  std::uint64_t begun_ahead = 0;
  while (const std::optional<Packet> call = calls.read()) {
    detail::TextOutput out;
    const auto perform = [&](const Packet& packet) {
      const plugbay_status status = child.perform(packet, &out);
      check_memory(memory_limit);  // here too, so that the blame falls on the right message
      return status;
    };
    std::string_view following = call->following;
    const kernel::Time limit = following.empty() ? kernel::never : kernel::after(longest_run_ahead);
    const std::uint64_t written = calls.packets_written();
    plugbay_status status = perform(*call);
    // It goes on only while the host has nothing to hear but that each was handled.
    while (!following.empty() && status == PLUGBAY_OK && calls.packets_written() == written &&
           kernel::Clock::now() < limit) {
      shared.begun_ahead.store(++begun_ahead, std::memory_order_release);
      out.text.clear();
      status = perform(decode_packet(following));
    }
    if (!calls.write(Packet::with_text(Op::result, to_abi(out.text), status))) break;
  }
  platform::kill_own_group();
}

}  // namespace plugbay::isolation
