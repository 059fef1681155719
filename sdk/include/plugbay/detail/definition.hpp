// The ABI descriptor of a C++ agent type.
#pragma once

#include <plugbay/check.h>

#include <plugbay/detail/driver.hpp>

#include <concepts>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace plugbay::detail {

template <class Agent>
struct DefaultFactory {
  Agent operator()() const { return Agent(); }
};

template <class Agent>
concept Configured = requires(Agent agent) { agent.config.load(decltype(agent.config)::schema()); };

// It holds no statics that change: g++ shares those of templates between libraries by default.
template <class Agent, class Factory = DefaultFactory<Agent>>
class Definition : public plugbay_plugin {
 public:
  static_assert(Handles<Agent> || Runs<Agent> || Ticks<Agent>,
                "an agent needs a public on_message(plugbay::Context&, const plugbay::Message&) "
                "or plugbay::Task<> run(plugbay::Context&)");

  Definition(std::string_view plugin_name, std::string_view plugin_version, Factory make = {})
      : plugbay_plugin{}, name_(plugin_name), version_(plugin_version), make_(std::move(make)) {
    size = sizeof(plugbay_plugin);
    abi_version = PLUGBAY_ABI_VERSION;
    name = to_abi(name_);
    version = to_abi(version_);
    declare_traits();
    bind_lifecycle();
    bind_inspection();
    bind_state();
    bind_check();
  }
  Definition(const Definition&) = delete;
  Definition& operator=(const Definition&) = delete;

 private:
  using Instance = Driver<Agent>;

  // A hook that returned a Task would never run, so it must not compile.
  template <class Body>
  static plugbay_status call(void* instance, plugbay_output* out, const Body& body) {
    return guard(out, [&] {
      Instance& self = *static_cast<Instance*>(instance);
      static_assert(std::is_void_v<decltype(body(self.agent, self.context))>,
                    "on_init, on_start, on_pause and on_resume return void");
      body(self.agent, self.context);
      return PLUGBAY_OK;
    });
  }

  void declare_traits() {
    if constexpr (requires { Agent::metadata(); }) {
      metadata_ = Agent::metadata();
    } else if constexpr (requires { Agent::metadata; }) {
      metadata_ = Agent::metadata;
    }
    if constexpr (Configured<Agent>) config_schema_ = decltype(Agent::config)::schema();
    metadata = to_abi(metadata_);
    config_schema = to_abi(config_schema_);
    if constexpr (Pulls<Agent>) flags |= PLUGBAY_PULLS;
    if constexpr (requires { requires Agent::blocking; }) flags |= PLUGBAY_BLOCKS;
  }

  static plugbay_status create(const plugbay_setup* setup, void** instance, plugbay_output* out) {
    *instance = nullptr;
    const plugbay_status status = guard(out, [&] {
      *instance = new Instance(*setup, static_cast<const Definition*>(setup->plugin)->make_);
      return call(*instance, out, [](Agent& agent, Context& ctx) {
        if constexpr (Configured<Agent>) agent.config.load(ctx.config());
        if constexpr (requires { agent.on_init(ctx); }) return agent.on_init(ctx);
      });
    });
    if (status != PLUGBAY_OK) delete static_cast<Instance*>(std::exchange(*instance, nullptr));
    return status;
  }

  void bind_lifecycle() {
    init = &create;
    destroy = [](void* self) { delete static_cast<Instance*>(self); };
    deliver = [](void* self, const plugbay_message* message, plugbay_output* out) {
      return guard(out, [&] { return static_cast<Instance*>(self)->deliver(*message); });
    };
    start = [](void* self, plugbay_output* out) {
      return call(self, out, [self](Agent& agent, Context& ctx) {
        static_cast<Instance*>(self)->schedule_run();
        if constexpr (requires { agent.on_start(ctx); }) return agent.on_start(ctx);
      });
    };
    pause = [](void* self, plugbay_output* out) {
      return call(self, out, [](Agent& agent, Context& ctx) {
        if constexpr (requires { agent.on_pause(ctx); }) return agent.on_pause(ctx);
      });
    };
    resume = [](void* self, plugbay_output* out) {
      return call(self, out, [](Agent& agent, Context& ctx) {
        if constexpr (requires { agent.on_resume(ctx); }) return agent.on_resume(ctx);
      });
    };
    stop = [](void* self, std::int32_t reason, plugbay_output* out) {
      return guard(out, [&] { return static_cast<Instance*>(self)->stop(reason); });
    };
    interrupt = [](void* self, plugbay_id task, plugbay_status) {
      TextOutput unused;
      call(self, &unused, [&](Agent&, Context&) { static_cast<Instance*>(self)->interrupt(task); });
    };
  }

  void bind_inspection() {
    if constexpr (requires(Agent agent) { agent.healthy(); }) {
      health = [](void* self, plugbay_output* out) {
        return call(self, out, [](Agent& agent, Context&) {
          if (!agent.healthy()) throw Error(Status::failed, "it reports that it is not healthy");
        });
      };
    }
    if constexpr (requires(Agent agent) { agent.stats(); }) {
      stats = [](void* self, plugbay_output* out) {
        return call(self, out, [out](Agent& agent, Context&) {
          out->write(out, to_abi(Payload(agent.stats()).bytes()));
        });
      };
    }
  }

  void bind_state() {
    if constexpr (requires(Agent agent) { agent.save(); }) {
      state_version = 1;
      if constexpr (requires { Agent::state_version; }) state_version = Agent::state_version;
      save = [](void* self, plugbay_output* out) {
        return call(self, out, [out](Agent& agent, Context&) {
          out->write(out, to_abi(Payload(agent.save()).bytes()));
        });
      };
      restore = [](void* self, std::uint32_t saved_by, plugbay_bytes state, plugbay_output* out) {
        return call(self, out, [&](Agent& agent, Context&) { feed(agent, saved_by, view(state)); });
      };
    }
  }

  void bind_check() {
    if constexpr (requires { requires decltype(Agent::config)::is_checked; }) {
      extension = [](plugbay_bytes wanted, std::uint32_t revision) -> const void* {
        static constexpr plugbay_check table{sizeof table, &check_config};
        return view(wanted) == PLUGBAY_CHECK_NAME && revision == PLUGBAY_CHECK_REVISION ? &table
                                                                                        : nullptr;
      };
    }
  }

  // A config that cannot even be read is left for init to report.
  static void check_config(plugbay_bytes config, plugbay_output* out) {
    TextOutput unused;
    guard(&unused, [&] {
      out->write(out, to_abi(decltype(Agent::config)::mistakes_in(view(config))));
      return PLUGBAY_OK;
    });
  }

  // Only an agent that takes the version can be trusted with another version's state.
  static void feed(Agent& agent, std::uint32_t saved_by, std::string_view state) {
    if constexpr (requires { agent.restore(state, saved_by); }) {
      agent.restore(state, saved_by);
    } else {
      std::uint32_t own = 1;
      if constexpr (requires { Agent::state_version; }) own = Agent::state_version;
      if (saved_by != own) {
        throw Error(Status::unsupported, "it reads state version " + std::to_string(own) +
                                             ", not " + std::to_string(saved_by));
      }
      agent.restore(state);
    }
  }

  std::string name_;
  std::string version_;
  std::string metadata_;
  std::string config_schema_;
  Factory make_;
};

}  // namespace plugbay::detail
