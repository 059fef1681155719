#include "kernel/bus.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <plugbay/lookup.hpp>

#include "kernel/kernel.hpp"
#include "text/json_syntax.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay::kernel {
namespace {

constexpr std::size_t agents_in_cache = 100;
constexpr std::uint32_t request_flags = PLUGBAY_REQUEST | PLUGBAY_STREAM | PLUGBAY_AWAITED;

Result too_large(std::string_view what, std::uint64_t size, std::uint64_t limit) {
  return {Status::too_large, fmt::format("the {} is {} bytes, past the limit of {}", what, size,
                                         text::size_text(limit))};
}

Result check_port(const Agent& agent, const std::optional<std::vector<std::string>>& declared,
                  std::string_view direction, std::string_view port) {
  if (!declared || std::ranges::find(*declared, port) != declared->end()) return {};
  return {Status::not_found, fmt::format("\"{}\" has no {} port {}{}", agent.name(), direction,
                                         text::quoted(port), text::suggestion(port, *declared))};
}

bool is_plain(const plugbay_outgoing& outgoing) {
  return (outgoing.flags & PLUGBAY_REQUEST) == 0 && outgoing.timeout == 0;
}

// Whether a glance shows that check_content would pass it.
bool needs_no_parsing(const plugbay_outgoing& outgoing) {
  return (outgoing.content == PLUGBAY_TEXT || outgoing.content == PLUGBAY_BINARY) &&
         outgoing.metadata.size == 0 && outgoing.payload.size <= limits::payload_bytes &&
         outgoing.name.size <= limits::name_bytes && outgoing.priority >= PLUGBAY_LOW &&
         outgoing.priority <= PLUGBAY_URGENT;
}

}  // namespace

Result outbox_full(std::string_view sender) {
  return {
      Status::full,
      fmt::format("the outbox of \"{}\" is full: it is {} messages or {} ahead of its receivers",
                  sender, limits::outbox_messages, text::size_text(limits::outbox_bytes))};
}

[[gnu::noinline]] Result Bus::check_content(const plugbay_outgoing& outgoing) {
  if (outgoing.payload.size > limits::payload_bytes) {
    return too_large("payload", outgoing.payload.size, limits::payload_bytes);
  }
  if (outgoing.metadata.size > limits::metadata_bytes) {
    return too_large("metadata", outgoing.metadata.size, limits::metadata_bytes);
  }
  if (const auto longest = std::max(outgoing.name.size, outgoing.to.size);
      longest > limits::name_bytes) {
    return too_large("name or address", longest, limits::name_bytes);
  }
  if (outgoing.priority < PLUGBAY_LOW || outgoing.priority > PLUGBAY_URGENT) {
    return {Status::invalid, fmt::format("{} is not a priority", outgoing.priority)};
  }
  if (outgoing.content < PLUGBAY_TEXT || outgoing.content > PLUGBAY_EVENT) {
    return {Status::invalid, fmt::format("{} is not a kind of content", outgoing.content)};
  }
  if (outgoing.content == PLUGBAY_EVENT && outgoing.name.size == 0) {
    return {Status::invalid, "an event needs a name"};
  }
  if (outgoing.timeout < 0) return {Status::invalid, "the timeout is negative"};
  if (outgoing.content == PLUGBAY_JSON) {
    const std::string error = text::json_syntax_error(view(outgoing.payload));
    if (!error.empty()) return {Status::invalid, "the payload is not valid JSON: " + error};
  }
  if (outgoing.metadata.size > 0) {
    const std::string_view metadata = text::trimmed(view(outgoing.metadata));
    if (!metadata.starts_with('{') || !text::json_syntax_error(metadata).empty()) {
      return {Status::invalid, "the metadata is not a JSON object"};
    }
  }
  return {};
}

Id Bus::post(const Poster& sender, const plugbay_outgoing& outgoing, const plugbay_origin& cause,
             Occasion occasion, std::uint64_t mark) {
  if (!is_plain(outgoing)) return {};
  Recorder& recorder = sender.kernel.recorder;
  const Route* const route =
      sender.known.find(sender.agent, sender.kernel.registry.version(), view(outgoing.to),
                        (outgoing.flags & PLUGBAY_EMIT) != 0);
  if (route == nullptr || sender.outbox.full() || sender.kernel.traces.is_cancelled(cause.trace))
    return {};
  if (!needs_no_parsing(outgoing) && !check_content(outgoing).ok()) return {};
  const std::span receivers(route->receivers.data(), route->receivers.size());
  const bool is_ordinary = outgoing.priority == PLUGBAY_NORMAL && outgoing.content != PLUGBAY_EVENT;
  if (route->fetches_ahead) {
    if (route->haunts.is_stale()) receivers[0]->find_haunts(route->haunts);
    route->haunts.fetch(receivers[0]);
  }

  MessagePtr message = Message::make(*route, cause, outgoing);
  const Id id = message->id();
  if (!recorder.posted(*route, *message, occasion, mark)) return {};
  if (receivers.empty()) return id;
  message->share_among(receivers.size());
  const Message& shared = *message.detach();
  for (Agent* receiver : receivers) {
    if (is_ordinary) {
      receiver->accept_plain(shared, sender.outbox);
    } else {
      receiver->accept({&shared, false}, sender.outbox);
    }
  }
  if (sender.agent != nullptr && !sender.outbox.empty()) sender.kernel.jams.watch(*sender.agent);
  return id;
}

void Bus::remember(const Leg& leg, const plugbay_outgoing& outgoing, RouteCache& known) const {
  if (!leg.found.is_lasting || !std::ranges::all_of(leg.found.receivers, &Agent::takes_any_mail))
    return;
  const Message& message = *leg.message;
  auto route = std::make_unique<Route>(view(message.from), view(message.to), view(message.port));
  route->address = view(outgoing.to);
  route->is_port = (outgoing.flags & PLUGBAY_EMIT) != 0;
  route->receivers.assign(leg.found.receivers.begin(), leg.found.receivers.end());
  for (const Agent* receiver : route->receivers)
    route->receiver_names.emplace_back(receiver->name());
  route->fetches_ahead = route->receivers.size() == 1 && kernel_.registry.size() > agents_in_cache;
  known.add(std::move(route));
}

Result Bus::send(const Requests::Asker& sender, Outbox& outbox, const plugbay_outgoing& outgoing,
                 Id& id, Provenance provenance, RouteCache* known) {
  thread_local RouteCache routes_of_thread;
  const Poster poster{kernel_, sender.agent, outbox, known != nullptr ? *known : routes_of_thread};
  const bool may_be_posted = is_plain(outgoing) && provenance.occasion != Occasion::listed;
  if (may_be_posted) {
    id = post(poster, outgoing, sender.cause, provenance.occasion, provenance.mark);
    if (id) return {};
  }
  const bool is_request = (outgoing.flags & PLUGBAY_REQUEST) != 0;
  Legs legs;
  plugbay_origin terms{};
  if (kernel_.traces.is_cancelled(sender.cause.trace))
    return {Status::cancelled, "the trace was cancelled"};
  Result result = check_content(outgoing);
  if (result.ok()) result = find_legs(sender.agent, outgoing, legs);
  if (result.ok() && outgoing.metadata.size > 0) keep_session_together(outgoing, legs);
  if (result.ok() && is_request)
    result = prepare_request(sender, outgoing, legs, terms, provenance.allowance);
  if (result.ok()) result = check_receivers(sender.agent, outbox, outgoing.flags, legs);
  if (!result.ok()) return result;
  if (!is_request && outgoing.timeout > 0) {
    provenance.allowance = outgoing.timeout;
    terms.deadline = to_deadline(kernel_.traces.now(sender.cause.trace) +
                                 std::min(Duration(outgoing.timeout), century));
  }

  const std::string_view from = sender.agent != nullptr ? sender.agent->name() : external_sender;
  MessagePtr first;
  for (Leg& leg : legs) {
    const bool to_one = leg.found.receivers.size() == 1 && !leg.address.reaches_all();
    plugbay_message fields = draft(PLUGBAY_MAIL, sender.cause, from,
                                   to_one ? leg.found.receivers[0]->name() : leg.address.target);
    fill(fields, outgoing);
    fields.port = to_abi(leg.address.port);
    fields.origin.deadline = terms.deadline;
    fields.origin.depth = terms.depth;
    fields.origin.flags = terms.flags;
    if (first) fields.origin.trace = first->origin.trace;
    leg.message = Message::make(fields, first);
    if (!first) first = leg.message;
    for (const Agent* receiver : leg.found.receivers) {
      if (receiver->is_metered()) result = kernel_.traces.spend_call(first->origin.trace);
      if (!result.ok()) return result;
    }
  }
  provenance.address = view(outgoing.to);
  if (is_request) provenance.cause = sender.cause;
  if (result = record(legs, provenance); !result.ok()) return result;
  const bool is_counted = sender.agent != nullptr && sender.agent->is_metered();
  if (is_counted)
    kernel_.traces.spend_tokens(first->origin.trace, tokens_in(view(outgoing.metadata)));

  for (const Leg& leg : legs) {
    if (is_request)
      kernel_.requests.open(leg.message, sender, *leg.found.receivers[0],
                            Duration(provenance.allowance));
    for (Agent* receiver : leg.found.receivers) receiver->accept(leg.message, outbox);
    if (sender.agent != nullptr) {
      sender.agent->note_receivers(leg.found.key,
                                   {leg.found.receivers.data(), leg.found.receivers.size()});
    }
  }
  id = first->id();
  if (may_be_posted && !is_counted && legs.size() == 1 && poster.known.is_missing())
    remember(legs[0], outgoing, poster.known);
  if (sender.agent != nullptr) kernel_.jams.watch(*sender.agent);
  return result;
}

Result Bus::find_legs(const Agent* sender, const plugbay_outgoing& outgoing, Legs& legs) const {
  const std::string_view to = view(outgoing.to);
  if ((outgoing.flags & PLUGBAY_EMIT) == 0) return add_leg(sender, to, legs);
  legs.wiring = sender->spec();
  const auto wired = legs.wiring->outputs.find(to);
  if (wired == legs.wiring->outputs.end() || wired->second.empty()) {
    // The journal still shows what left an unwired port.
    Leg& nowhere = legs.emplace_back(Leg{Address("(unwired)")});
    nowhere.address.port = to;
    return check_port(*sender, legs.wiring->output_ports, "output", to);
  }
  for (const std::string& address : wired->second) {
    if (Result result = add_leg(sender, address, legs); !result.ok()) return result;
  }
  return {};
}

void Bus::keep_session_together(const plugbay_outgoing& outgoing, Legs& legs) const {
  if (view(outgoing.metadata).find("\"session\"") == std::string_view::npos) return;
  const std::string session(text_at(parse_json(view(outgoing.metadata)), "session"));
  for (Leg& leg : legs) {
    if (session.empty() || leg.address.reaches_all() || leg.found.receivers.size() != 1) continue;
    const SpecPtr spec = leg.found.receivers[0]->spec();
    if (leg.address.target != spec->name) continue;
    const std::vector<Agent*> replicas = kernel_.registry.members(spec->name);
    if (replicas.empty()) continue;
    Agent* const own = replicas[text::stable_hash(session) % replicas.size()];
    if (own->takes_mail() && !own->is_unreachable()) leg.found.receivers[0] = own;
  }
}

Result Bus::add_leg(const Agent* sender, std::string_view address, Legs& legs) const {
  Leg& leg = legs.emplace_back(Leg{Address(address)});
  kernel_.registry.resolve(leg.address, leg.found);
  if (!leg.address.reaches_all()) {
    if (leg.found.key == nullptr) return kernel_.registry.not_found(leg.address.target);
    if (leg.address.port.empty()) return {};
    const Agent& receiver = *leg.found.receivers[0];
    const SpecPtr spec = receiver.spec();
    const auto declared =
        spec->build.declares_tools ? kernel_.declared_tools.of(receiver) : nullptr;
    return check_port(receiver, declared ? declared->ports : spec->input_ports, "input",
                      leg.address.port);
  }
  // A subscriber that has finished has left. One that failed, or that the host's own stop took
  // away, gets a dead letter.
  const bool is_topic = leg.address.is_topic();
  const auto has_left = [&](const Agent* agent) {
    if (!is_topic && agent == sender) return true;
    if (agent->takes_mail()) return false;
    const State state = agent->state();
    leg.found.is_lasting = leg.found.is_lasting && state == State::shutdown;
    return !is_topic || (state != State::error && !kernel_.stopping);
  };
  Receivers& receivers = leg.found.receivers;
  receivers.erase(std::remove_if(receivers.begin(), receivers.end(), has_left), receivers.end());
  return {};
}

Result Bus::check_receivers(const Agent* sender, const Outbox& outbox, std::uint32_t flags,
                            const Legs& legs) const {
  if (sender != nullptr && outbox.full()) {
    for (const Leg& leg : legs) {
      if (std::ranges::any_of(leg.found.receivers, &Agent::mailbox_full)) {
        return outbox_full(sender->name());
      }
    }
  }
  // With several receivers, those that cannot take the message get a dead letter instead.
  if (legs.size() != 1 || legs[0].address.reaches_all() || legs[0].found.receivers.empty())
    return {};
  Agent& receiver = *legs[0].found.receivers[0];
  if (receiver.is_unreachable() && receiver.takes_mail() && (flags & PLUGBAY_REQUEST) != 0)
    return {Status::unreachable,
            "the node of " + text::quoted(receiver.name()) + " cannot be reached"};
  if (receiver.takes_mail()) return receiver.check_room();
  // A sender cannot help where its port leads, nor the order in which the host stops.
  const bool blameless = sender != nullptr && (flags & PLUGBAY_REQUEST) == 0 &&
                         ((flags & PLUGBAY_EMIT) != 0 || kernel_.stopping);
  return blameless ? Result() : receiver.why_closed();
}

Result Bus::prepare_request(const Requests::Asker& asker, const plugbay_outgoing& outgoing,
                            const Legs& legs, plugbay_origin& origin,
                            std::int64_t& allowance) const {
  if (legs.size() != 1 || legs[0].address.reaches_all() || legs[0].found.receivers.empty()) {
    return {Status::invalid, fmt::format("a request needs exactly one receiver, and {} is not one",
                                         text::quoted(view(outgoing.to)))};
  }
  if (outgoing.content == PLUGBAY_EVENT && view(outgoing.name) == shutdown_event) {
    return {Status::invalid, "the shutdown event gets no reply; send it plainly"};
  }
  const Agent& target = *legs[0].found.receivers[0];
  origin.flags = outgoing.flags & request_flags;
  origin.depth = asker.cause.depth + 1;
  if (origin.depth > limits::request_depth) {
    return {Status::too_deep,
            fmt::format("the request to \"{}\" is past the limit of {} nested requests",
                        target.name(), limits::request_depth)};
  }
  Duration timeout(outgoing.timeout);
  if (timeout == Duration::zero()) timeout = target.spec()->timeout;
  if (timeout == Duration::zero()) timeout = limits::request_timeout;
  const Time now = kernel_.traces.now(asker.cause.trace);
  const Time deadline =
      std::min(now + std::min(timeout, century), from_deadline(asker.cause.deadline));
  origin.deadline = to_deadline(deadline);
  allowance = std::max(deadline - now, Duration(1)).count();
  const bool awaited = (outgoing.flags & PLUGBAY_AWAITED) != 0;
  return awaited ? kernel_.requests.check_cycle(asker, target) : Result();
}

Result Bus::record(const Legs& legs, const Provenance& provenance) const {
  boost::container::small_vector<std::string_view, 2> names;
  for (const Leg& leg : legs) {
    for (const Agent* receiver : leg.found.receivers) names.emplace_back(receiver->name());
  }
  boost::container::small_vector<Posting, 1> postings;
  const std::string_view* next = names.data();
  for (const Leg& leg : legs) {
    postings.push_back({leg.message.get(), {next, leg.found.receivers.size()}});
    next += leg.found.receivers.size();
  }
  return kernel_.recorder.accepted({postings.data(), postings.size()}, provenance);
}

Result Bus::reply(Agent& from, const plugbay_origin& to, const plugbay_outgoing& outgoing,
                  Occasion occasion) {
  if (Result result = check_content(outgoing); !result.ok()) return result;
  if (from.is_metered()) kernel_.traces.spend_tokens(to.trace, tokens_in(view(outgoing.metadata)));
  if (outgoing.status == PLUGBAY_OK) {
    Result result = kernel_.requests.answer(from, to, outgoing, occasion);
    kernel_.jams.watch(from);
    return result;
  }
  const std::string reason = kernel_.reporter.reason(view(outgoing.payload));
  plugbay_outgoing error = outgoing;
  error.flags = 0;
  error.content = PLUGBAY_TEXT;
  error.payload = to_abi(reason);
  error.status = std::max<plugbay_status>(outgoing.status, PLUGBAY_FAILED);
  return kernel_.requests.answer(from, to, error, occasion);
}

MessagePtr Bus::tick(Agent& agent, std::string_view timer) {
  plugbay_message fields = draft(PLUGBAY_TIMER, {}, agent.name(), agent.name());
  fields.content = PLUGBAY_EVENT;
  fields.name = to_abi(timer);
  MessagePtr message = Message::make(fields);
  const std::string_view receiver = agent.name();
  if (!kernel_.recorder.accepted(*message, {&receiver, 1}).ok()) return nullptr;
  agent.accept_tick(message);
  return message;
}

}  // namespace plugbay::kernel
