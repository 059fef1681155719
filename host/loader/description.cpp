#include "loader/description.hpp"

#include <fmt/format.h>

#include <cstddef>

#include "loader/refuse.hpp"
#include "text/text.hpp"
#include "wire/codec.hpp"

namespace plugbay::loader {
namespace {

// What every descriptor of this ABI version has. Today's sizeof may be more, so a field that is
// added after `extension` may be read only from a descriptor whose `size` covers it.
constexpr std::size_t least_descriptor_size =
    offsetof(plugbay_plugin, extension) + sizeof(plugbay_plugin::extension);

void check_descriptor(const plugbay_plugin* descriptor) {
  if (descriptor == nullptr) refuse("returns no descriptor from plugbay_entry");
  if (descriptor->abi_version != PLUGBAY_ABI_VERSION) {
    refuse(fmt::format(
        "was built for ABI version {}, and this host has version {}; rebuild it with this SDK",
        descriptor->abi_version, PLUGBAY_ABI_VERSION));
  }
  if (descriptor->size < least_descriptor_size) {
    refuse(fmt::format("has a descriptor of {} bytes, where ABI version {} has {}",
                       descriptor->size, PLUGBAY_ABI_VERSION, least_descriptor_size));
  }
  for (const plugbay_bytes label : {descriptor->name, descriptor->version}) {
    if (label.data == nullptr || label.size == 0 || text::printable(view(label)) != view(label)) {
      refuse("has no printable name and version in its descriptor");
    }
  }
  if (descriptor->init == nullptr || descriptor->destroy == nullptr ||
      descriptor->deliver == nullptr) {
    refuse("lacks init, destroy or deliver in its descriptor");
  }
  if ((descriptor->save == nullptr) != (descriptor->restore == nullptr)) {
    refuse("has only one of save and restore in its descriptor");
  }
}

void fields(auto& codec, auto& description) {
  codec.bytes(description.name);
  codec.bytes(description.version);
  codec.bytes(description.metadata);
  codec.bytes(description.config_schema);
  codec.number(description.flags);
  codec.number(description.state_version);
  codec.number(description.saves);
  codec.number(description.checks_config);
}

}  // namespace

const plugbay_check* config_check_of(const plugbay_plugin& descriptor) {
  if (descriptor.extension == nullptr) return nullptr;
  return static_cast<const plugbay_check*>(
      descriptor.extension(to_abi(PLUGBAY_CHECK_NAME), PLUGBAY_CHECK_REVISION));
}

Description::Description(const plugbay_plugin* descriptor) {
  check_descriptor(descriptor);
  name = view(descriptor->name);
  version = view(descriptor->version);
  metadata = view(descriptor->metadata);
  config_schema = view(descriptor->config_schema);
  flags = descriptor->flags;
  state_version = descriptor->state_version;
  saves = descriptor->save != nullptr;
  checks_config = config_check_of(*descriptor) != nullptr;
}

std::string Description::encoded() const {
  wire::Encoder encoder{wire::StringSink()};
  fields(encoder, *this);
  return std::move(encoder.sink.bytes);
}

Description Description::decoded(std::string_view bytes) {
  Description description;
  wire::Decoder decoder(bytes);
  fields(decoder, description);
  return description;
}

}  // namespace plugbay::loader
