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

// Each packet is a length and its bytes, then zeros so that it does not end too soon.
std::string framed(std::string_view packets) {
  constexpr std::uint32_t padding = 96;
  std::string bytes;
  while (packets.size() > 1 && bytes.size() < 16'000) {
    const std::string_view packet = packets.substr(1, static_cast<unsigned char>(packets[0]));
    packets.remove_prefix(packet.size() + 1);
    const auto size = static_cast<std::uint32_t>(packet.size()) + padding;
    bytes.append(reinterpret_cast<const char*>(&size), sizeof size)
        .append(packet)
        .append(padding, '\0');
  }
  return bytes;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::optional<Handle> handle;
  Runtime runtime = Builder()
                        .log([](Level, std::string_view, std::string_view) {})
                        .agent("a", [&handle] { return Subject{&handle}; })
                        .build();
  runtime.start();
  auto [child, own] = platform::LocalStream::pair();
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  child.write(size % 4 == 0 ? std::string(input) : framed(input));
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
