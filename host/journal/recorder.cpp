// The members of the kernel's Recorder that are not virtual. Each writes a short record if it can.
#include "journal/journal.hpp"

namespace plugbay::kernel {
namespace {

using journal::Journal;

[[gnu::noinline]] bool record_apart(Recorder& recorder, const Label& agent, Id done,
                                    const Message& next) {
  recorder.handled(agent, done);
  return recorder.taken(agent, next);
}

}  // namespace

bool Recorder::posted(const Envelope& envelope, const Message& message, Occasion occasion,
                      std::uint64_t mark) {
  auto& self = static_cast<Journal&>(*this);
  return self.attempt([&] {
    if (self.history_.post(envelope, message, occasion, mark)) [[likely]]
      return;
    self.append_long(
        journal::AcceptedView{message, envelope.names(), {occasion, mark, envelope.address}, 0});
  });
}

bool Recorder::taken(const Label& agent, const Message& message) {
  auto& self = static_cast<Journal&>(*this);
  return self.attempt([&] {
    if (message.kind == PLUGBAY_MAIL &&
        self.history_.step(journal::Taken::short_kind, agent, message.id())) [[likely]]
      return;
    const Id id = message.kind == PLUGBAY_WAKE ? message.parent : message.origin.id;
    self.append_long(journal::Taken{id, agent.name, message.kind, message.parent});
  });
}

void Recorder::handled(const Label& agent, Id message) {
  auto& self = static_cast<Journal&>(*this);
  self.attempt([&] {
    if (self.history_.step(journal::Handled::short_kind, agent, message)) [[likely]]
      return;
    self.append_long(journal::Handled{{message, agent.name}});
  });
}

bool Recorder::moved_on(const Label& agent, Id done, const Message& next) {
  auto& self = static_cast<Journal&>(*this);
  if (!self.failed_.load(std::memory_order_relaxed) &&
      self.history_.move_on(agent, done, next.id())) [[likely]]
    return true;
  return record_apart(*this, agent, done, next);
}

}  // namespace plugbay::kernel
