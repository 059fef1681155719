#include "control/frame.hpp"

using namespace plugbay;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  auto [client, host] = platform::LocalStream::pair();
  client.write({reinterpret_cast<const char*>(data), size});
  client.hang_up();
  try {
    while (const auto frame = control::read_frame(host)) {
      frame->text("to");
      frame->number("timeout");
      frame->flag("stream");
    }
  } catch (const Error&) {
    return 0;  // a refusal is a right answer
  }
  return 0;
}
