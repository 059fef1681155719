#include "kernel/bus.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernel/kernel.hpp"
#include "text/json_syntax.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay::kernel {
namespace {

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

}  // namespace

Result outbox_full(std::string_view sender) {
  return {
      Status::full,
      fmt::format("the outbox of \"{}\" is full: it is {} messages or {} ahead of its receivers",
                  sender, limits::outbox_messages, text::size_text(limits::outbox_bytes))};
}

Result Bus::check_content(const plugbay_outgoing& outgoing) {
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

Result Bus::send(const Requests::Asker& sender, const std::shared_ptr<Outbox>& outbox,
                 const plugbay_outgoing& outgoing, Id& id, Provenance provenance) {
  const bool is_request = (outgoing.flags & PLUGBAY_REQUEST) != 0;
  Routes routes;
  plugbay_origin terms{};
  Result result = check_content(outgoing);
  if (result.ok()) result = find_routes(sender.agent, outgoing, routes);
  if (result.ok() && is_request)
    result = prepare_request(sender, outgoing, routes, terms, provenance.allowance);
  if (result.ok()) result = check_receivers(sender.agent, *outbox, outgoing.flags, routes);
  if (!result.ok()) return result;
  if (!is_request && outgoing.timeout > 0) {
    provenance.allowance = outgoing.timeout;
    terms.deadline = to_deadline(kernel_.timeline.after(Duration(outgoing.timeout)));
  }

  const std::string_view from = sender.agent != nullptr ? sender.agent->name() : external_sender;
  MessagePtr first;
  for (Route& route : routes) {
    const bool to_one = route.receivers.size() == 1 && !route.address.reaches_all();
    plugbay_message fields = draft(PLUGBAY_MAIL, sender.cause, from,
                                   to_one ? route.receivers[0]->name() : route.address.target);
    fill(fields, outgoing);
    fields.port = to_abi(route.address.port);
    fields.origin.deadline = terms.deadline;
    fields.origin.depth = terms.depth;
    fields.origin.flags = terms.flags;
    if (first) fields.origin.trace = first->origin.trace;
    route.message = Message::make(fields, first);
    if (!first) first = route.message;
  }
  provenance.address = view(outgoing.to);
  if (is_request) provenance.cause = sender.cause;
  if (result = record(routes, provenance); !result.ok()) return result;

  for (const Route& route : routes) {
    if (is_request)
      kernel_.requests.open(route.message, sender, *route.receivers[0],
                            Duration(provenance.allowance));
    for (Agent* receiver : route.receivers) receiver->accept(route.message, outbox);
    if (sender.agent != nullptr) {
      sender.agent->note_receivers(route.key, {route.receivers.data(), route.receivers.size()});
    }
  }
  id = first->id();
  if (sender.agent != nullptr) kernel_.jams.watch(*sender.agent);
  return result;
}

Result Bus::find_routes(const Agent* sender, const plugbay_outgoing& outgoing,
                        Routes& routes) const {
  const std::string_view to = view(outgoing.to);
  if ((outgoing.flags & PLUGBAY_EMIT) == 0) return add_route(sender, to, routes);
  routes.wiring = sender->spec();
  const auto wired = routes.wiring->outputs.find(to);
  if (wired == routes.wiring->outputs.end() || wired->second.empty()) {
    // The journal still shows what left an unwired port.
    Route& nowhere = routes.emplace_back(Route{Address("(unwired)")});
    nowhere.address.port = to;
    return check_port(*sender, routes.wiring->output_ports, "output", to);
  }
  for (const std::string& address : wired->second) {
    if (Result result = add_route(sender, address, routes); !result.ok()) return result;
  }
  return {};
}

Result Bus::add_route(const Agent* sender, std::string_view address, Routes& routes) const {
  Route& route = routes.emplace_back(Route{Address(address)});
  route.key = kernel_.registry.resolve(route.address, route.receivers);
  if (!route.address.reaches_all()) {
    if (route.key == nullptr) return kernel_.registry.not_found(route.address.target);
    if (route.address.port.empty()) return {};
    const Agent& receiver = *route.receivers[0];
    return check_port(receiver, receiver.spec()->input_ports, "input", route.address.port);
  }
  // A subscriber that has finished has left. One that failed, or that the host's own stop took
  // away, gets a dead letter.
  const bool is_topic = route.address.is_topic();
  const auto has_left = [&](const Agent* agent) {
    if (!is_topic) return agent == sender || !agent->takes_mail();
    return !agent->takes_mail() && agent->state() != State::error && !kernel_.stopping;
  };
  route.receivers.erase(std::remove_if(route.receivers.begin(), route.receivers.end(), has_left),
                        route.receivers.end());
  return {};
}

Result Bus::check_receivers(const Agent* sender, const Outbox& outbox, std::uint32_t flags,
                            const Routes& routes) const {
  if (sender != nullptr && outbox.full()) {
    for (const Route& route : routes) {
      if (std::ranges::any_of(route.receivers, &Agent::mailbox_full)) {
        return outbox_full(sender->name());
      }
    }
  }
  // With several receivers, those that cannot take the message get a dead letter instead.
  if (routes.size() != 1 || routes[0].address.reaches_all() || routes[0].receivers.empty())
    return {};
  Agent& receiver = *routes[0].receivers[0];
  if (receiver.takes_mail()) return receiver.check_room();
  // A sender cannot help where its port leads, nor the order in which the host stops.
  const bool blameless = sender != nullptr && (flags & PLUGBAY_REQUEST) == 0 &&
                         ((flags & PLUGBAY_EMIT) != 0 || kernel_.stopping);
  return blameless ? Result() : receiver.why_closed();
}

Result Bus::prepare_request(const Requests::Asker& asker, const plugbay_outgoing& outgoing,
                            const Routes& routes, plugbay_origin& origin,
                            std::int64_t& allowance) const {
  if (routes.size() != 1 || routes[0].address.reaches_all() || routes[0].receivers.empty()) {
    return {Status::invalid, fmt::format("a request needs exactly one receiver, and {} is not one",
                                         text::quoted(view(outgoing.to)))};
  }
  if (outgoing.content == PLUGBAY_EVENT && view(outgoing.name) == shutdown_event) {
    return {Status::invalid, "the shutdown event gets no reply; send it plainly"};
  }
  const Agent& target = *routes[0].receivers[0];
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
  const Time now = kernel_.timeline.now();
  const Time deadline =
      std::min(now + std::min(timeout, century), from_deadline(asker.cause.deadline));
  origin.deadline = to_deadline(deadline);
  allowance = std::max(deadline - now, Duration(1)).count();
  const bool awaited = (outgoing.flags & PLUGBAY_AWAITED) != 0;
  return awaited ? kernel_.requests.check_cycle(asker, target) : Result();
}

Result Bus::record(const Routes& routes, const Provenance& provenance) const {
  boost::container::small_vector<std::string_view, 2> names;
  for (const Route& route : routes) {
    for (const Agent* receiver : route.receivers) names.emplace_back(receiver->name());
  }
  boost::container::small_vector<Posting, 1> postings;
  const std::string_view* next = names.data();
  for (const Route& route : routes) {
    postings.push_back({route.message.get(), {next, route.receivers.size()}});
    next += route.receivers.size();
  }
  return kernel_.recorder.accepted({postings.data(), postings.size()}, provenance);
}

Result Bus::reply(Agent& from, const plugbay_origin& to, const plugbay_outgoing& outgoing,
                  Occasion occasion) {
  if (Result result = check_content(outgoing); !result.ok()) return result;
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
