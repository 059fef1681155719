#include "kernel/last_words.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernel/agent.hpp"

namespace plugbay::kernel {

std::string_view describe_current_call(std::span<char> buffer) {
  const Instance::Scope& scope = Instance::current();
  if (scope.instance == nullptr) return {};
  char* next = buffer.data();
  const auto room = [&] { return buffer.size() - static_cast<std::size_t>(next - buffer.data()); };
  const Build& build = scope.instance->spec().build;
  next = fmt::format_to_n(next, room(), "agent \"{}\" ({} {}, {})", scope.instance->agent().name(),
                          build.plugin, build.version,
                          build.file.empty() ? std::string_view("built in") : build.file)
             .out;
  if (const Id id = scope.cause.id) {
    next = fmt::format_to_n(next, room(),
                            " while handling message {:08x}-{:04x}-{:04x}-{:04x}-{:012x}",
                            id.high >> 32U, (id.high >> 16U) & 0xffffU, id.high & 0xffffU,
                            id.low >> 48U, id.low & 0xffffffffffffU)
               .out;
    if (scope.message->id() == id)
      next = fmt::format_to_n(next, room(), " from \"{}\"", view(scope.message->from)).out;
  } else {
    next = fmt::format_to_n(next, room(), " in its {}", scope.call).out;
  }
  std::replace_if(buffer.data(), next, [](unsigned char c) { return c < ' '; }, '?');
  return {buffer.data(), next};
}

}  // namespace plugbay::kernel
