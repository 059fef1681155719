// What enters from outside the host.
#include "runtime/sender.hpp"

#include "journal/dead_letters.hpp"
#include "kernel/address.hpp"
#include "kernel/host_api.hpp"
#include "runtime/system.hpp"
#include "text/units.hpp"

namespace plugbay {
namespace {

constexpr std::chrono::milliseconds give_up_poll{100};
constexpr std::size_t window_bytes = 1U << 20U;
constexpr std::size_t batch_window = 256;

void check_intake(const runtime::System& system) {
  if (system.kernel.stopping) throw Error(Status::stopped, "the host is stopping");
}

plugbay_origin cause_in(const Options& options) {
  return options.cause != nullptr ? *options.cause : plugbay_origin{};
}

}  // namespace

Sender::Sender(runtime::System& system, std::size_t window, GaveUp gave_up)
    : system_(system),
      window_(window),
      gave_up_(std::move(gave_up)),
      outbox_(std::make_shared<kernel::Outbox>([&system] { system.kernel.changes.notify(); })) {
  ++system_.holds;
}

Sender::~Sender() {
  if (--system_.holds == 0) system_.kernel.changes.notify();
}

Id Sender::send(std::string_view to, const Payload& payload, const Options& options) {
  if (outbox_->messages() >= window_ || outbox_->bytes() >= window_bytes) wait_for_room();
  check_intake(system_);
  Id id;
  system_.kernel.bus.send({.cause = cause_in(options)}, *outbox_, to_abi(to, payload, options), id)
      .throw_if_failed();
  return id;
}

void Sender::flush() {
  system_.journal.sync().throw_if_failed();
  wait_for_room();
}

// Before the start nobody takes mail, so waiting would never end.
void Sender::wait_for_room() {
  const auto may_go_on = [this] {
    return outbox_->empty() || !system_.opened || system_.kernel.stopping;
  };
  while (!system_.kernel.changes.wait_until(gave_up_ ? kernel::after(give_up_poll) : kernel::never,
                                            may_go_on)) {
    if (gave_up_()) throw Error(Status::cancelled, "the sender has left");
  }
}

Sender Runtime::sender(std::size_t window, GaveUp gave_up) {
  return {*system_, window, std::move(gave_up)};
}

Id Runtime::send(std::string_view to, const Payload& payload, const Options& options) {
  Sender one = sender(1);
  const Id id = one.send(to, payload, options);
  one.flush();
  return id;
}

std::size_t Runtime::feed(std::string_view to, Channel& channel) {
  Sender many = sender(batch_window);
  std::size_t count = 0;
  for (; const auto event = channel.pop(); ++count) many.send(to, event->payload());
  many.flush();
  return count;
}

Message Runtime::ask(std::string_view to, const Payload& payload, const Options& options,
                     const std::function<void(const Message&)>& on_part, const GaveUp& gave_up,
                     const std::function<void(const Approval&)>& on_approval) {
  check_intake(*system_);
  kernel::Kernel& kernel = system_->kernel;
  const auto call = std::make_shared<kernel::Call>();
  const std::uint32_t flags = PLUGBAY_REQUEST | (on_part ? PLUGBAY_STREAM : 0);
  Id request;
  kernel.bus
      .send({.cause = cause_in(options), .call = call}, *system_->shared_outbox,
            to_abi(to, payload, options, flags), request)
      .throw_if_failed();
  const Id trace = Id(cause_in(options).id) ? Id(options.cause->trace) : request;
  // The request's own deadline stands still while it waits for a person, but its caller's does not.
  const kernel::Time deadline =
      options.timeout > Duration::zero() ? kernel::after(options.timeout) : kernel::never;
  std::set<Id> told;
  const auto look_around = [&] {
    if (gave_up && gave_up()) throw Error(Status::cancelled, "the caller has left");
    if (!kernel.traces.is_waiting(trace)) return;
    if (kernel::Clock::now() >= deadline) {
      throw Error(Status::timed_out, "the request timed out after " +
                                         text::duration_text(options.timeout) +
                                         ", while it waited for approval");
    }
    for (const Approval& approval : on_approval ? approvals() : std::vector<Approval>()) {
      if (approval.message.trace() == trace && told.insert(approval.message.id()).second)
        on_approval(approval);
    }
  };
  try {
    while (true) {
      if (on_part) kernel.requests.read_part(nullptr, request);
      kernel::MessagePtr piece;
      while (!(piece = call->pop(kernel::after(give_up_poll)))) look_around();
      const Message reply(kernel::host_api(), *piece);
      if (reply.is_part()) {
        on_part(reply);
        continue;
      }
      reply.throw_if_failed();
      system_->journal.sync().throw_if_failed();
      return reply;
    }
  } catch (...) {
    kernel.requests.cancel(nullptr, request, {Status::cancelled, "the caller has left"});
    throw;
  }
}

RetryCount Runtime::retry_dead_letters(const GaveUp& gave_up) {
  const std::lock_guard one_at_a_time(system_->retry_mutex);
  Sender many = sender(batch_window, gave_up);
  RetryCount count;
  journal::each_dead_letter(dead_letters(), {.live = true}, [&](const journal::DeadLetter& letter) {
    const plugbay_message& message = letter.message;
    if (!journal::is_retriable(letter)) {
      ++count.passed_over;
      return;
    }
    const plugbay_origin cause{.id = message.origin.id,
                               .trace = message.origin.trace,
                               .deadline = 0,
                               .depth = 0,
                               .flags = 0};
    system_->kernel.traces.renew(cause.trace);
    try {
      many.send(kernel::with_port(letter.agent, view(message.port)),
                Payload::as(static_cast<Content>(message.content), view(message.payload),
                            view(message.name)),
                {.priority = static_cast<Priority>(message.priority),
                 .metadata = view(message.metadata),
                 .cause = &cause});
    } catch (const Error& error) {
      if (count.left++ == 0) count.why_left = error.what();
      return;
    }
    system_->journal.retried(letter.agent, message.origin.id).throw_if_failed();
    ++count.sent;
  });
  system_->journal.sync().throw_if_failed();
  return count;
}

}  // namespace plugbay
