// Makes a plugin of each Lua script. docs/lua.md says what a script can do.
#include <algorithm>
#include <filesystem>
#include <plugbay/fields.hpp>
#include <plugbay/loader.hpp>

#include "instance.hpp"

namespace lua {
namespace {

using plugbay::detail::guard;

// The key "lua" of an agent's config. It is the manifest's to give, so no script can raise its own.
struct Settings {
  std::vector<std::string> allow;
  std::int64_t memory_mib = static_cast<std::int64_t>(Terms().memory_mib);
  std::int64_t instructions = Terms().instructions;

  static void describe(plugbay::Fields<Settings>& fields) {
    fields.optional("allow", &Settings::allow, "What it may reach outside the host")
        .set("items", plugbay::parse_json(R"({"enum": ["files", "processes"]})"));
    fields.optional("memory_mib", &Settings::memory_mib, "Its memory").min(1).max(1 << 20);
    fields.optional("instructions", &Settings::instructions, "For each call").min(10'000).max(1e18);
  }
};

Terms terms_in(plugbay_bytes config) {
  const plugbay::Json all = plugbay::parse_json(plugbay::view(config));
  const plugbay::Json* const own = all.as_object().if_contains("lua");
  if (own == nullptr) return {};
  const Settings settings = plugbay::Fields<Settings>().read(*own);
  return {static_cast<std::size_t>(settings.memory_mib), settings.instructions,
          std::ranges::count(settings.allow, "files") > 0,
          std::ranges::count(settings.allow, "processes") > 0};
}

template <class Body>
plugbay_status with_instance(void* instance, plugbay_output* out, const Body& body) {
  return guard(out, [&] {
    body(*static_cast<Instance*>(instance));
    return PLUGBAY_OK;
  });
}

class Definition : public plugbay_plugin {
 public:
  explicit Definition(const plugbay_script& script)
      : plugbay_plugin{},
        script_{std::string(plugbay::view(script.source)), std::string(plugbay::view(script.file)),
                std::string(plugbay::view(script.folder))} {
    size = sizeof(plugbay_plugin);
    abi_version = PLUGBAY_ABI_VERSION;
    Program(script_, {}, std::nullopt).call("describe", {}, [this](lua_State* state) {
      declare(plugbay::parse_json(text_at(state, 1)).as_object());
    });
    bind_lifecycle();
    bind_inspection();
  }

 private:
  void declare(plugbay::JsonObject declared) {
    declared.emplace("name", std::filesystem::path(script_.file).stem().string());
    declared["config"].at("properties").as_object()["lua"] = plugbay::Fields<Settings>().schema();
    name = plugbay::to_abi(name_ = declared["name"].as_string());
    version = plugbay::to_abi(version_ = declared["version"].as_string());
    metadata = plugbay::to_abi(metadata_ = plugbay::to_text(declared["metadata"]));
    config_schema = plugbay::to_abi(config_schema_ = plugbay::to_text(declared["config"]));
    if (declared["blocks"] == true) flags |= PLUGBAY_BLOCKS;
    if (!declared.contains("state_version")) return;
    state_version = declared["state_version"].to_number<std::uint32_t>();
    save = [](void* self, plugbay_output* out) {
      return with_instance(self, out,
                           [out](Instance& it) { out->write(out, plugbay::to_abi(it.save())); });
    };
    restore = [](void* self, std::uint32_t saved_by, plugbay_bytes state, plugbay_output* out) {
      return with_instance(self, out,
                           [&](Instance& it) { it.restore(saved_by, plugbay::view(state)); });
    };
  }

  void bind_lifecycle() {
    init = [](const plugbay_setup* setup, void** instance, plugbay_output* out) {
      return guard(out, [&] {
        const Script& script = static_cast<const Definition*>(setup->plugin)->script_;
        *instance = new Instance(script, terms_in(setup->config), *setup);
        return PLUGBAY_OK;
      });
    };
    destroy = [](void* self) { delete static_cast<Instance*>(self); };
    deliver = [](void* self, const plugbay_message* message, plugbay_output* out) {
      return guard(out, [&] { return static_cast<Instance*>(self)->deliver(*message); });
    };
    start = [](void* self, plugbay_output* out) {
      return with_instance(self, out, [](Instance& it) { it.hook("on_start"); });
    };
    pause = [](void* self, plugbay_output* out) {
      return with_instance(self, out, [](Instance& it) { it.hook("on_pause"); });
    };
    resume = [](void* self, plugbay_output* out) {
      return with_instance(self, out, [](Instance& it) { it.hook("on_resume"); });
    };
    stop = [](void* self, std::int32_t reason, plugbay_output* out) {
      return with_instance(self, out, [reason](Instance& it) { it.stop(reason); });
    };
    interrupt = [](void* self, plugbay_id task, plugbay_status) {
      plugbay::detail::TextOutput unused;
      with_instance(self, &unused, [task](Instance& it) { it.interrupt(task); });
    };
  }

  void bind_inspection() {
    health = [](void* self, plugbay_output* out) {
      return with_instance(self, out, [](Instance& it) { it.check_health(); });
    };
    stats = [](void* self, plugbay_output* out) {
      return with_instance(self, out,
                           [out](Instance& it) { out->write(out, plugbay::to_abi(it.stats())); });
    };
  }

  Script script_;
  std::string name_;
  std::string version_;
  std::string metadata_;
  std::string config_schema_;
};

constexpr plugbay_loader loader{
    .size = sizeof(plugbay_loader),
    .reserved = 0,
    .open =
        [](const plugbay_script* script, const plugbay_plugin** plugin, plugbay_output* out) {
          return guard(out, [&] {
            *plugin = new Definition(*script);
            return PLUGBAY_OK;
          });
        },
    .close = [](const plugbay_plugin* plugin) { delete static_cast<const Definition*>(plugin); },
    .command = nullptr};

}  // namespace
}  // namespace lua

PLUGBAY_LOADER(lua::loader)
