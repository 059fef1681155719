#include "control/operations.hpp"

#include <algorithm>
#include <array>

#include "text/text.hpp"

namespace plugbay::control {
namespace {

struct Call {
  Runtime& runtime;
  const Frame& request;
  platform::LocalStream& client;

  std::string_view to() const { return request.text("to"); }
  Duration timeout() const { return Duration(request.number("timeout")); }
  GaveUp gave_up() const {
    return [&stream = client] { return stream.peer_has_gone(); };
  }
  Payload payload(std::string_view bytes) const {
    return Payload::as(static_cast<Content>(request.number("content")), bytes,
                       request.text("name"));
  }
  Options options() const {
    return {.priority = static_cast<Priority>(request.number("priority")),
            .timeout = timeout(),
            .metadata = request.text("metadata")};
  }
  const journal::Source& log() const {
    return request.text("log") == "history" ? runtime.history() : runtime.dead_letters();
  }
  std::uint64_t count(std::string_view key) const {
    return static_cast<std::uint64_t>(request.number(key));
  }
};

// All of a message but its payload.
JsonObject header_of(const Message& message) {
  return {{"id", message.id().text()},
          {"trace", message.trace().text()},
          {"from", message.from()},
          {"name", text::with_valid_utf8(message.name())},
          {"content", static_cast<std::int32_t>(message.content())},
          {"priority", static_cast<std::int32_t>(message.priority())},
          {"metadata", message.metadata()}};
}

void write_part(platform::LocalStream& client, const Message& message) {
  JsonObject header = header_of(message);
  header["part"] = true;
  if (!write_frame(client, header, message.text()))
    throw Error(Status::cancelled, "the caller has left");
}

Frame status(const Call& call) {
  JsonArray all;
  for (const AgentStatus& agent : call.runtime.status()) all.emplace_back(agent.to_json());
  return {.body = to_text(all)};
}

Frame send(const Call& call) {
  Sender sender = call.runtime.sender(1, call.gave_up());
  const Id id = sender.send(call.to(), call.payload(call.request.body), call.options());
  sender.flush();
  return {.body = id.text()};
}

// The body is lines that each end in a newline. A full mailbox that rejects refuses single lines;
// any other failure ends the batch.
Frame send_lines(const Call& call) {
  Sender sender = call.runtime.sender(1, call.gave_up());
  std::int64_t accepted = 0;
  std::int64_t refused = 0;
  Frame answer;
  for (std::string_view rest = call.request.body; !rest.empty() && !answer.flag("ended");) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    try {
      sender.send(call.to(), call.payload(line), call.options());
      ++accepted;
    } catch (const Error& error) {
      answer.body = error.what();
      answer.header["ended"] = error.status() != Status::full;
      refused += error.status() == Status::full ? 1 : 0;
    }
  }
  sender.flush();
  answer.header["accepted"] = accepted;
  answer.header["refused"] = refused;
  return answer;
}

Frame approvals(const Call& call) {
  JsonArray all;
  for (const Approval& approval : call.runtime.approvals()) all.emplace_back(approval.to_json());
  return {.body = to_text(all)};
}

// The body is the reason for a denial.
Frame decide(const Call& call) {
  for (const Approval& approval : call.runtime.approvals_of(call.request.text("id"))) {
    call.request.flag("approve") ? call.runtime.approve(approval)
                                 : call.runtime.deny(approval, call.request.body);
  }
  return {};
}

Frame cancel(const Call& call) {
  return {{{"ended", call.runtime.cancel(plugbay_id{call.count("high"), call.count("low")})}}};
}

Frame trace(const Call& call) {
  return {.body = to_text(call.runtime.trace(Id::from_text(call.request.body)))};
}

Frame move(const Call& call) {
  call.runtime.move(std::string(call.to()), call.request.body);
  return {};
}

Frame ask(const Call& call) {
  std::function<void(const Message&)> on_part;
  if (call.request.flag("stream"))
    on_part = [&call](const Message& part) { write_part(call.client, part); };
  std::function<void(const Approval&)> on_approval;
  if (call.request.flag("approvals")) {
    on_approval = [&call](const Approval& approval) {
      write_frame(call.client, {{"part", true}, {"approval", true}}, to_text(approval.to_json()));
    };
  }
  const Message reply = call.runtime.ask(call.to(), call.payload(call.request.body), call.options(),
                                         on_part, call.gave_up(), on_approval);
  return {header_of(reply), std::string(reply.text())};
}

// The first part only says that it has begun.
Frame subscribe(const Call& call) {
  runtime::Subscription subscription = call.runtime.subscribe(call.to());
  write_frame(call.client, {{"part", true}});
  subscription.read([&call](const Message& message) { write_part(call.client, message); },
                    call.gave_up());
  return {};
}

template <void (Runtime::*Step)(std::string_view, Duration)>
Frame lifecycle(const Call& call) {
  (call.runtime.*Step)(call.to(), call.timeout());
  return {};
}

Frame interrupt(const Call& call) {
  return {{{"tasks", call.runtime.interrupt(call.to(), call.timeout())}}};
}

ChangeOptions change_options(const Call& call) {
  return {.timeout = call.timeout(),
          .discard_state = call.request.flag("discard_state"),
          .dry_run = call.request.flag("dry_run"),
          .rehearse = call.request.flag("rehearse"),
          .accept_differences = call.request.flag("accept_differences"),
          .rehearsed_build = std::string(call.request.text("rehearsed_build")),
          .probation = Duration(call.request.number("probation"))};
}

Frame reported(const ChangeReport& report) {
  return {{{"held", report.held.count()}},
          to_text(JsonArray(report.lines.begin(), report.lines.end()))};
}

Frame reload(const Call& call) {
  return reported(call.runtime.reload(call.to(), change_options(call)));
}

Frame rollback(const Call& call) {
  return reported(call.runtime.rollback(call.to(), change_options(call)));
}

Frame apply(const Call& call) {
  return reported(call.runtime.apply(call.request.body, change_options(call)));
}

Frame retry(const Call& call) {
  const RetryCount count = call.runtime.retry_dead_letters(call.gave_up());
  return {{{"complete", count.left == 0}}, count.text()};
}

Frame segments(const Call& call) {
  JsonArray ids;
  for (const journal::SegmentId id : call.log().list())
    ids.emplace_back(JsonArray{id.run, id.index});
  return {.body = to_text(ids)};
}

Frame read(const Call& call) {
  auto bytes = call.log().read({call.count("run"), call.count("index")}, call.count("offset"),
                               call.count("limit"));
  return {{{"trimmed", !bytes}}, std::move(bytes).value_or("")};
}

struct Operation {
  std::string_view name;
  Frame (*perform)(const Call&);
};

constexpr auto operations = std::to_array<Operation>({
    {"status", status},
    {"send", send},
    {"send-lines", send_lines},
    {"ask", ask},
    {"approvals", approvals},
    {"decide", decide},
    {"cancel", cancel},
    {"trace", trace},
    {"move", move},
    {"subscribe", subscribe},
    {"pause", lifecycle<&Runtime::pause>},
    {"resume", lifecycle<&Runtime::resume>},
    {"stop", lifecycle<&Runtime::stop>},
    {"interrupt", interrupt},
    {"reload", reload},
    {"rollback", rollback},
    {"apply", apply},
    {"retry", retry},
    {"segments", segments},
    {"read", read},
});

}  // namespace

Frame perform(Runtime& runtime, const Frame& request, platform::LocalStream& client) {
  const std::string_view name = request.text("operation");
  const auto* const operation = std::ranges::find(operations, name, &Operation::name);
  if (operation == operations.end())
    throw Error(Status::unsupported, "the host does not know " + text::quoted(name));
  if (!runtime.wait_until_started()) throw Error(Status::stopped, "the host failed to start");
  return operation->perform({runtime, request, client});
}

}  // namespace plugbay::control
