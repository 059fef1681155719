// The input is what a child process sends, and a real agent's handle takes the calls.
#include "isolation/worker.hpp"
#include "runtime/builder.hpp"

using namespace plugbay;

namespace {

struct Subject {
  std::optional<Handle>* handle;

  void on_start(Context& ctx) const { *handle = ctx.handle(); }
  static void on_message(Context&, const Message&) {}
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::optional<Handle> handle;
  Runtime runtime = Builder()
                        .log([](Level, std::string_view, std::string_view) {})
                        .agent("a", [&handle] { return Subject{&handle}; })
                        .build();
  runtime.start();
  auto [child, own] = platform::LocalStream::pair();
  child.write({reinterpret_cast<const char*>(data), size});
  child.hang_up();
  isolation::Channel channel(std::move(own));
  try {
    while (const auto packet = channel.read()) {
      if (packet->op != isolation::Op::spawn)
        isolation::answer_host_call(handle->host(), handle->self(), *packet, channel);
    }
  } catch (const Error&) {
    runtime.request_stop(Duration::zero());
  }
  runtime.stop_all(Duration::zero());
  return 0;
}
