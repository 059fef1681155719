// Built by more than one compiler and C++ library. Its exceptions cross a coroutine's suspension.
#include <chrono>
#include <plugbay/plugin.hpp>
#include <stdexcept>
#include <string>

namespace {

#ifdef _LIBCPP_VERSION
constexpr const char* library = "libc++";
#else
constexpr const char* library = "libstdc++";
#endif

struct Traveller {
  std::string visited;

  static plugbay::Task<> stumble(plugbay::Context& ctx) {
    co_await ctx.sleep(std::chrono::milliseconds(1));
    throw std::out_of_range(library);
  }

  plugbay::Task<> on_message(plugbay::Context& ctx, const plugbay::Message& msg) {
    if (msg.text() == "fail") co_await stumble(ctx);
    try {
      co_await stumble(ctx);
    } catch (const std::logic_error& error) {
      visited += std::string(error.what()) + " ";
    }
    const plugbay::Message loud = co_await ctx.ask("upper", visited);
    ctx.reply(msg, loud.text());
  }

  std::string save() const { return visited; }
  void restore(std::string_view state) { visited = state; }
};

}  // namespace

PLUGBAY_AGENT(Traveller, "traveller", "1.0.0")
