#include "door/door.hpp"

#include <algorithm>

#include "door/operations.hpp"
#include "runtime/system.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay::door {

using kernel::Agent;

namespace {

// A request's own deadline stands still while it waits for a person, but its caller's does not.
class CallersClock {
 public:
  explicit CallersClock(kernel::Kernel& kernel) : kernel_(kernel) {}
  ~CallersClock() { kernel_.alarms.cancel(alarm_); }
  CallersClock(const CallersClock&) = delete;
  CallersClock& operator=(const CallersClock&) = delete;

  void start(Id request, Duration timeout) {
    alarm_ = kernel_.alarms.at(kernel::after(timeout), [&kernel = kernel_, request, timeout] {
      kernel.requests.cancel(
          nullptr, request,
          {Status::timed_out, "the request timed out after " + text::duration_text(timeout)});
    });
  }

 private:
  kernel::Kernel& kernel_;
  kernel::Alarm alarm_;
};

}  // namespace

Door::Door(Doors& doors, std::string owner, plugbay_listener& listener)
    : doors_(doors),
      owner_(std::move(owner)),
      history_(doors.system),
      tail_(history_.reader(1)),
      listener_(&listener) {}

void Door::close() {
  const std::shared_ptr<Door> self = shared_from_this();
  doors_.remove(self);
  const std::lock_guard lock(mutex_);
  listener_ = nullptr;
}

void Door::tell(const kernel::MessagePtr& message) {
  const std::lock_guard lock(mutex_);
  if (listener_ != nullptr) listener_->hear(listener_, message.get());
}

void Door::answer(const plugbay_origin& to, Status status, std::string_view text) {
  plugbay_message fields = kernel::draft(PLUGBAY_REPLY, to, {}, kernel::external_sender);
  fields.status = to_abi(status);
  fields.payload = to_abi(text);
  tell(kernel::Message::make(fields));
}

void Door::tell_when_safe(const plugbay_origin& to, kernel::MessagePtr reply) {
  doors_.after_sync(
      [self = shared_from_this(), to, reply = std::move(reply)](const kernel::Result& synced) {
        reply&& synced.ok() ? self->tell(reply) : self->answer(to, synced.status, synced.reason);
      });
}

Id Door::send(const plugbay_outgoing& outgoing) {
  kernel::Kernel& kernel = system().kernel;
  if (!system().opened || kernel.stopping) throw Error(Status::closed, "the host is not running");
  if (outbox_->full()) throw Error(Status::full, "too many requests are waiting for room");
  plugbay_outgoing message = outgoing;
  message.flags &= PLUGBAY_REQUEST | PLUGBAY_STREAM;
  const bool is_request = (message.flags & PLUGBAY_REQUEST) != 0;
  const kernel::Address address(view(message.to));
  std::vector<Agent*> members = kernel.registry.members(address.target);
  const auto full = static_cast<std::size_t>(
      is_request ? 0 : std::ranges::count_if(members, &Agent::mailbox_full));
  if (full > 0 && (address.reaches_all() || full == members.size()))
    throw Error(Status::full, "the mailbox of " + text::quoted(address.target) + " is full");

  plugbay_origin cause{};
  if (message.cause != nullptr) {
    cause = {message.cause->id, message.cause->trace, 0, 0, 0};
    kernel.traces.renew(cause.trace);
  }
  std::shared_ptr<kernel::Call> call;
  const auto clock =
      is_request && message.timeout > 0 ? std::make_shared<CallersClock>(kernel) : nullptr;
  if (is_request) {
    call = std::make_shared<kernel::Call>(
        [self = shared_from_this(), clock, members = std::move(members)](kernel::MessagePtr reply) {
          const bool is_result = !reply->is_part() && reply->status == PLUGBAY_OK;
          if (!is_result || std::ranges::all_of(members, &Agent::only_answers))
            return self->tell(reply);
          const plugbay_origin request{reply->parent, reply->origin.trace, 0, 0, 0};
          self->tell_when_safe(request, std::move(reply));
        });
  }
  Id id;
  kernel.bus.send({.cause = cause, .call = call}, *outbox_, message, id).throw_if_failed();
  if (clock) clock->start(id, Duration(message.timeout));
  if (!is_request) tell_when_safe({id, Id(cause.id) ? Id(cause.trace) : id, 0, 0, 0}, nullptr);
  return id;
}

Id Door::perform(std::string operation, std::string_view arguments) {
  if (!system().opened) throw Error(Status::closed, "the host is not running");
  const Id id = kernel::new_id();
  doors_.run_soon([self = shared_from_this(), id, operation = std::move(operation),
                   given = parse_json(arguments)] {
    const plugbay_origin to{id, id, 0, 0, 0};
    try {
      const Json result = door::perform(operation, {self->system(), self->owner_, given});
      self->answer(to, Status::ok, to_text(result));
    } catch (const Error& error) {
      self->answer(to, error.status(), error.what());
    } catch (const std::exception& error) {
      self->answer(to, Status::failed, error.what());
    }
  });
  return id;
}

std::string Door::exposed() const {
  JsonArray all;
  const auto manifest = system().current_roster().manifest;
  for (const manifest::Word& name : manifest->expose) {
    const std::vector<Agent*> members = system().kernel.registry.members(name.text);
    if (!members.empty())
      all.emplace_back(JsonObject{{"name", name.text}, {"build", members[0]->spec()->build.id}});
  }
  return to_text(all);
}

void Door::read_journal(plugbay_listener& reader, std::uint64_t most) {
  for (std::optional<journal::RawRecord> record; most > 0 && (record = tail_.next());) {
    if (!record->is<journal::Accepted>()) continue;
    const auto accepted = record->as<journal::Accepted>();
    reader.hear(&reader, &accepted.message);
    --most;
  }
}

platform::StandardInput& Door::input() {
  const std::lock_guard lock(mutex_);
  return input_ ? *input_ : input_.emplace();
}

}  // namespace plugbay::door
