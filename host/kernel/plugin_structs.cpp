#include "kernel/plugin_structs.hpp"

#include <cstddef>
#include <cstring>

#include "kernel/message.hpp"

namespace plugbay::kernel {

plugbay_outgoing widened(const plugbay_outgoing* given) {
  if (given != nullptr && given->size >= sizeof(plugbay_outgoing)) return *given;
  if (given == nullptr || given->size < offsetof(plugbay_outgoing, name)) {
    throw Error(Status::invalid, "set the size field of plugbay_outgoing to its sizeof");
  }
  plugbay_outgoing outgoing{};
  std::memcpy(&outgoing, given, given->size);
  return outgoing;
}

void retain_message(const plugbay_message* message) {
  intrusive_ptr_add_ref(static_cast<const Message*>(message));
}

void release_message(const plugbay_message* message) {
  intrusive_ptr_release(static_cast<const Message*>(message));
}

}  // namespace plugbay::kernel
