#include "gateways/common/door.hpp"

namespace gateway {
namespace {

using plugbay::to_abi;

std::string output_of(const auto& call) {
  plugbay::detail::TextOutput out;
  const plugbay_status status = call(&out);
  if (status != PLUGBAY_OK) throw Error(static_cast<Status>(status), out.text);
  return std::move(out.text);
}

}  // namespace

Door::Door(const plugbay::Handle& handle, Hearer pass_on)
    : plugbay_listener{[](plugbay_listener* self, const plugbay_message* message) {
        const auto* const door = static_cast<Door*>(self);
        door->pass_on_(Message(door->host.host(), *message));
      }},
      host(handle),
      table_(static_cast<const plugbay_doors*>(
          host.host().extension(to_abi(PLUGBAY_DOOR_NAME), PLUGBAY_DOOR_REVISION))),
      pass_on_(std::move(pass_on)) {
  if (table_ == nullptr)
    throw Error(Status::unsupported, "a gateway cannot run with `isolation: process`");
  output_of([this](plugbay_output* out) { return table_->open(host.self(), this, &door_, out); });
}

Door::~Door() {
  for (const auto& [id, hearer] : hearers_) table_->cancel(door_, id);
  table_->close(door_);
}

void Door::dispatch(const Message& message) try {
  if (!message.parent()) return on_change();
  const auto found = hearers_.find(message.parent());
  if (found == hearers_.end()) return;
  const Hearer hearer =
      message.is_part() ? found->second : std::move(hearers_.extract(found).mapped());
  hearer(message);
} catch (const std::exception& error) {
  host.error(error.what());
}

plugbay_origin Door::send(std::string_view to, const plugbay::Payload& payload,
                          const plugbay::Options& options, std::uint32_t flags, Hearer hearer) {
  const plugbay_outgoing outgoing = to_abi(to, payload, options, flags);
  plugbay_id id{};
  output_of([&](plugbay_output* out) { return table_->send(door_, &outgoing, &id, out); });
  hearers_.emplace(id, std::move(hearer));
  if ((flags & PLUGBAY_STREAM) != 0) read_part(id);
  return {id, options.cause != nullptr ? options.cause->trace : id, 0, 0, 0};
}

void Door::cancel(Id request) {
  if (hearers_.erase(request) > 0) table_->cancel(door_, request);
}

void Door::perform(std::string_view operation, const JsonObject& arguments, Hearer hearer) {
  plugbay_id id{};
  output_of([&](plugbay_output* out) {
    return table_->perform(door_, to_abi(operation), to_abi(plugbay::to_text(arguments)), &id, out);
  });
  hearers_.emplace(id, std::move(hearer));
}

Json Door::exposed() const {
  return plugbay::parse_json(
      output_of([this](plugbay_output* out) { return table_->exposed(door_, out); }));
}

void Door::read_journal(std::size_t most, std::function<void(const plugbay_message&)> visit) const {
  struct Reader : plugbay_listener {
    std::function<void(const plugbay_message&)> visit;
    std::exception_ptr failure = nullptr;
  };
  const auto take = [](plugbay_listener* self, const plugbay_message* message) {
    auto* const reader = static_cast<Reader*>(self);
    try {
      reader->visit(*message);
    } catch (...) {
      reader->failure = std::current_exception();
    }
  };
  Reader reader{{take}, std::move(visit)};
  output_of([&](plugbay_output* out) { return table_->read_journal(door_, &reader, most, out); });
  if (reader.failure) std::rethrow_exception(reader.failure);
}

std::string Door::read_input() const {
  return output_of([this](plugbay_output* out) { return table_->read_input(door_, out); });
}

void Door::write_output(std::string_view bytes) const {
  output_of([&](plugbay_output* out) { return table_->write_output(door_, to_abi(bytes), out); });
}

}  // namespace gateway
