#include <plugbay/json.hpp>

#include "kernel/host_api.hpp"
#include "support/harness.hpp"

using namespace plugbay;
using namespace plugbay::test;

namespace {

struct Keeper {
  std::string kept;

  static void on_message(Context&, const Message&) {}
  std::string save() const { return kept; }
  void restore(std::string_view state) { kept = state; }
};

struct Migrator : Keeper {
  static constexpr std::uint32_t state_version = 2;

  void restore(std::string_view state, std::uint32_t version) {
    kept = (version == 1 ? "migrated " : "") + std::string(state);
  }
};

// What the agent saves after it was given this state, or why it refused.
template <class Agent>
std::string round_trip(std::uint32_t version, std::string_view state) {
  const detail::Definition<Agent> plugin("test", "1");
  plugbay_setup setup{};
  setup.host = &kernel::host_api();
  setup.plugin = &plugin;
  detail::TextOutput out;
  void* instance = nullptr;
  REQUIRE(plugin.init(&setup, &instance, &out) == PLUGBAY_OK);
  if (plugin.restore(instance, version, to_abi(state), &out) == PLUGBAY_OK)
    plugin.save(instance, &out);
  plugin.destroy(instance);
  return out.text;
}

}  // namespace

TEST_CASE("state of another version is migrated or refused, never misread") {
  CHECK(round_trip<Keeper>(1, "42") == "42");
  CHECK(round_trip<Keeper>(2, "42") == "it reads state version 1, not 2");
  CHECK(round_trip<Migrator>(1, "42") == "migrated 42");
}

TEST_CASE("JSON numbers are written as people read them") {
  CHECK(to_text(JsonArray{0.1, 100.0, 1e6, 1e300, -2.5}) == "[0.1,100,1000000,1e+300,-2.5]");
  CHECK(failure_of([] { to_text(std::nan("")); }).status() == Status::invalid);
}
