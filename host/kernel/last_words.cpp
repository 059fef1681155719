#include "kernel/last_words.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernel/agent.hpp"

namespace plugbay::kernel {

namespace {

char* write_id(char* next, std::size_t room, Id id) {
  return fmt::format_to_n(next, room, "{:08x}-{:04x}-{:04x}-{:04x}-{:012x}", id.high >> 32U,
                          (id.high >> 16U) & 0xffffU, id.high & 0xffffU, id.low >> 48U,
                          id.low & 0xffffffffffffU)
      .out;
}

}  // namespace

std::string_view blame_current_task(std::span<char> buffer) {
  constexpr std::size_t id_size = 36;
  const Instance::Scope& scope = Instance::current();
  if (scope.instance == nullptr || !Id(scope.cause.id)) return {};
  char* const next = write_id(buffer.data(), id_size, scope.cause.id);
  return {
      buffer.data(),
      fmt::format_to_n(next, buffer.size() - id_size, " {}\n", scope.instance->agent().name()).out};
}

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
    next = fmt::format_to_n(next, room(), " while handling message ").out;
    next = write_id(next, room(), id);
    if (scope.message->id() == id)
      next = fmt::format_to_n(next, room(), " from \"{}\"", view(scope.message->from)).out;
  } else {
    next = fmt::format_to_n(next, room(), " in its {}", scope.call).out;
  }
  std::replace_if(buffer.data(), next, [](unsigned char c) { return c < ' '; }, '?');
  return {buffer.data(), next};
}

}  // namespace plugbay::kernel
