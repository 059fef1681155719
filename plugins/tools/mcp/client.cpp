#include "tools/mcp/client.hpp"

#include <plugbay/tools.h>

#include "common/raw_json.hpp"
#include "common/trace_context.hpp"

namespace mcp {
namespace {

using namespace std::chrono_literals;
using plugbay::Id;
using plugbay::json_at;
using plugbay::Status;

constexpr plugbay::Duration first_delay = 100ms;
constexpr plugbay::Duration longest_delay = 30s;
constexpr std::size_t most_rounds = 16;

// It has nobody to ask, so it declines.
JsonObject answers_for(const Json& result) {
  JsonObject answers;
  if (const Json& state = json_at(result, "requestState"); !state.is_null())
    answers["requestState"] = state;
  const Json& requests = json_at(result, "inputRequests");
  if (!requests.is_object()) return answers;
  JsonObject& responses = answers["inputResponses"].emplace_object();
  for (const auto& [key, request] : requests.get_object()) {
    const std::string_view method = plugbay::text_at(request, "method");
    if (method != "elicitation/create")
      throw plugbay::Error(Status::unsupported,
                           "the server needs " + common::quoted(method) + ", which is not offered");
    responses[key] = JsonObject{{"action", "decline"}};
  }
  return answers;
}

}  // namespace

Client::Client(const plugbay::Handle& host, const Settings& settings)
    : host_(host), settings_(settings) {
  std::future<std::string> failure = first_failure_.get_future();
  loop_.post([this] { connect(); });
  loop_.start();
  while (failure.wait_for(50ms) == std::future_status::timeout && !host.is_stopped()) {
  }
  const bool has_answered = failure.wait_for(0s) == std::future_status::ready;
  const std::string reason =
      has_answered ? failure.get() : "it was stopped before its server was ready";
  if (reason.empty()) return;
  loop_.stop();
  throw plugbay::Error(has_answered ? Status::failed : Status::stopped, reason);
}

Client::~Client() {
  loop_.stop();
}

void Client::call(plugbay::Deferred task) {
  loop_.post([this, task = std::make_shared<plugbay::Deferred>(std::move(task))] {
    const Id id = task->message().id();
    calls_.emplace(id, Call{std::move(*task)});
    begin(id);
  });
}

void Client::cancel(Id task) {
  loop_.post([this, task] {
    const auto call = calls_.extract(task);
    if (call && call.mapped().session) call.mapped().session->cancel(call.mapped().request);
  });
}

std::string Client::stats() const {
  return plugbay::to_text(
      JsonObject{{"tools", tools_.load()}, {"reconnections", connections_.load() - 1}});
}

void Client::connect() {
  if (session_) return;
  const auto session = session_ = std::make_shared<Session>(settings_, loop_);
  session->on_tools = [this](const JsonArray& listed) { take_tools(listed); };
  session->on_end = [this](const std::string& reason) { take_end(reason); };
  session->on_warning = [this](const std::string& reason) { host_.warn(reason); };
  session->open(skips_probe_);
}

void Client::take_tools(const JsonArray& listed) {
  offers_ = Offers(listed, session_->mirrors_arguments(), host_);
  tools_ = offers_.mirrors.size();
  const auto* const table = static_cast<const plugbay_tools*>(
      host_.host().extension(plugbay::to_abi(PLUGBAY_TOOLS_NAME), PLUGBAY_TOOLS_REVISION));
  table->declare(host_.self(), plugbay::to_abi(offers_.declaration));
  if (is_connected_.exchange(true)) return;
  ++connections_;
  connected_at_ = common::Loop::Clock::now();
  if (!std::exchange(has_started_, true)) first_failure_.set_value({});
  for (const Id id : std::exchange(waiting_, {})) begin(id);
}

void Client::take_end(const std::string& reason) {
  const std::shared_ptr<Session> ended = std::exchange(session_, nullptr);
  ended->retire();
  const bool was_connected = is_connected_.exchange(false);
  if (ended->ended_in_probe() && settings_.protocol == "auto" && !std::exchange(skips_probe_, true))
    return loop_.post([this] { connect(); });
  if (!has_started_) return first_failure_.set_value(reason);
  if (!was_connected) skips_probe_ = false;
  for (const Id id : std::exchange(waiting_, {})) {
    if (const auto call = calls_.extract(id)) call.mapped().task.fail(reason, Status::crashed);
  }
  const bool has_lasted =
      was_connected && common::Loop::Clock::now() - connected_at_ > longest_delay;
  pause_ = has_lasted ? first_delay : std::clamp(2 * pause_, first_delay, longest_delay);
  if (was_connected) host_.warn(reason + "; connecting again");
  loop_.post([this] { connect(); }, pause_);
}

void Client::begin(Id id) {
  const auto found = calls_.find(id);
  if (found == calls_.end()) return;
  Call& call = found->second;
  call.session = is_connected_ ? session_ : nullptr;
  if (!call.session) {
    waiting_.push_back(id);
    return connect();
  }
  try {
    call.request = session_->ask(query_for(call),
                                 [this, id](const Outcome& outcome) { take_outcome(id, outcome); });
  } catch (const plugbay::Error& error) {
    calls_.extract(found).mapped().task.fail(error.what(), error.status());
  }
}

Query Client::query_for(const Call& call) const {
  const plugbay::Message& message = call.task.message();
  const auto tool = message.port().empty() && offers_.mirrors.size() == 1
                        ? offers_.mirrors.begin()
                        : offers_.mirrors.find(message.port());
  if (tool == offers_.mirrors.end()) {
    std::vector<std::string_view> names;
    names.reserve(offers_.mirrors.size());
    for (const auto& [name, mirrors] : offers_.mirrors) names.emplace_back(name);
    common::refuse("name one of its tools after a slash: " + common::joined(names, ", "));
  }
  const Json arguments = plugbay::parse_json(message.text());
  if (!arguments.is_object()) common::refuse("the arguments must be a JSON object");
  JsonObject params = call.answers;
  params["name"] = tool->first;
  Query query{"tools/call",
              common::with_member(plugbay::to_text(params), "arguments",
                                  common::on_one_line(message.text())),
              {{"traceparent", common::traceparent_of(message.origin())}},
              {header_line("Mcp-Name", tool->first)}};
  for (const Mirror& mirror : tool->second) {
    if (const std::optional<std::string> value = mirror.value_in(arguments))
      query.headers.push_back(header_line(mirror.header, *value));
  }
  return query;
}

void Client::take_outcome(Id id, const Outcome& outcome) {
  const auto found = calls_.find(id);
  if (found == calls_.end()) return;
  Call& call = found->second;
  plugbay::detail::TextOutput reason;
  bool goes_on = false;
  const plugbay_status status = plugbay::detail::guard(&reason, [&] {
    if (call.session->has_lost_session(outcome) && !std::exchange(call.is_repeated, true)) {
      if (call.session == session_) take_end("the server has ended the session");
      goes_on = true;
    } else if (!outcome.failure.empty()) {
      if (outcome.http_status == no_connection && call.session == session_)
        take_end(outcome.failure);
      throw plugbay::Error(outcome.code == code::bad_params ? Status::invalid : Status::failed,
                           outcome.failure);
    } else if (plugbay::text_at(outcome.result, "resultType") == "input_required") {
      if (++call.rounds > most_rounds)
        throw std::runtime_error("the server keeps asking for input");
      call.answers = answers_for(outcome.result);
      goes_on = true;
    } else {
      host_.reply_or_emit(call.task.message(), "out", payload_of(outcome.result));
    }
    return PLUGBAY_OK;
  });
  if (goes_on) return begin(id);
  status == PLUGBAY_OK ? call.task.done()
                       : call.task.fail(reason.text, static_cast<Status>(status));
  calls_.erase(found);
}

}  // namespace mcp
