// Everything an instance can do without waiting.
#pragma once

#include <plugbay/detail/output.hpp>
#include <plugbay/message.hpp>

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace plugbay {

// Copy it into a thread of your own: every member is thread-safe, and once the instance has
// stopped, calls fail with Status::closed. Failures are thrown as Error.
class Handle {
 public:
  Handle(const plugbay_host& host, plugbay_instance self) : host_(&host), self_(self) {}

  Id send(std::string_view to, const Payload& payload, const Options& options = {}) const {
    return submit(to_abi(to, payload, options));
  }
  [[nodiscard]] Status try_send(std::string_view to, const Payload& payload,
                                const Options& options = {}) const {
    const plugbay_outgoing outgoing = to_abi(to, payload, options);
    return static_cast<Status>(host_->send(self_, &outgoing, nullptr));
  }
  Id emit(std::string_view port, const Payload& payload, const Options& options = {}) const {
    return submit(to_abi(port, payload, options, PLUGBAY_EMIT));
  }
  Id publish(std::string_view topic, const Payload& payload, const Options& options = {}) const {
    return send("topic:" + std::string(topic), payload, options);
  }
  Id broadcast(const Payload& payload, const Options& options = {}) const {
    return send("broadcast", payload, options);
  }

  // The answer, or the error, arrives in on_reply with this id as its parent().
  Id request(std::string_view to, const Payload& payload, const Options& options = {}) const {
    return submit(to_abi(to, payload, options, PLUGBAY_REQUEST));
  }
  void cancel(Id request) const { host_->cancel(self_, request); }

  void reply(const Message& to, const Payload& payload = Payload(),
             std::string_view metadata = {}) const {
    answer(to, payload, 0, Status::ok, metadata);
  }
  // An origin is plain data, so a request can be kept in saved state and answered by a later build.
  void reply(const plugbay_origin& to, const Payload& payload) const {
    const plugbay_outgoing outgoing = to_abi({}, payload, {});
    check(host_->reply(self_, &to, &outgoing));
  }
  // One piece of a streamed answer; reply() sends the last. Throws if the caller has given up.
  void reply_part(const Message& to, const Payload& payload, std::string_view metadata = {}) const {
    answer(to, payload, PLUGBAY_PART, Status::ok, metadata);
  }
  void reply_error(const Message& to, std::string_view reason,
                   Status status = Status::failed) const {
    answer(to, reason, 0, status, {});
  }
  // For a step that works both when asked and in a pipeline.
  void reply_or_emit(const Message& to, std::string_view port, const Payload& payload,
                     std::string_view metadata = {}) const {
    if (to.is_request()) {
      reply(to, payload, metadata);
    } else {
      emit(port, payload, {.priority = to.priority(), .metadata = metadata, .cause = &to.origin()});
    }
  }

  void after(Duration delay, std::string_view timer) const {
    check(host_->set_timer(self_, to_abi(timer), delay.count(), 0));
  }
  void every(Duration period, std::string_view timer) const {
    check(host_->set_timer(self_, to_abi(timer), period.count(), period.count()));
  }
  void cancel_timer(std::string_view timer) const {
    check(host_->cancel_timer(self_, to_abi(timer)));
  }

  void subscribe(std::string_view topic) const { check(host_->subscribe(self_, to_abi(topic))); }
  void unsubscribe(std::string_view topic) const {
    check(host_->unsubscribe(self_, to_abi(topic)));
  }

  // The live instances at an address, such as "role:worker" or "tag:search".
  std::vector<std::string> find(std::string_view address) const {
    detail::TextOutput lines;
    check(host_->find(self_, to_abi(address), &lines));
    std::vector<std::string> names;
    for (std::string_view rest = lines.text; !rest.empty();) {
      names.emplace_back(rest.substr(0, rest.find('\n')));
      rest.remove_prefix(names.back().size() + 1);
    }
    return names;
  }
  // What an instance is and offers, as JSON.
  std::string describe(std::string_view name) const {
    detail::TextOutput json;
    check(host_->describe(self_, to_abi(name), &json));
    return json.text;
  }

  // Starts an agent that this one owns, from a manifest entry in JSON, and returns its full name.
  std::string spawn(std::string_view entry) const {
    detail::TextOutput name;
    check(host_->spawn(self_, to_abi(entry), &name));
    return name.text;
  }
  void dismiss(std::string_view child) const { check(host_->dismiss(self_, to_abi(child))); }

  // Ends this agent once the current call returns: as finished, or in the error state for good.
  void finish() const { host_->exit(self_, PLUGBAY_OK, {}); }
  void abort(std::string_view reason) const { host_->exit(self_, PLUGBAY_FAILED, to_abi(reason)); }

  bool is_stopped() const { return host_->interrupted(self_, Id()) == PLUGBAY_STOPPED; }
  // Whether the current task should end early: it was interrupted, timed out or is being stopped.
  bool is_interrupted() const { return host_->interrupted(self_, Id()) != PLUGBAY_OK; }
  void throw_if_interrupted() const { check(host_->interrupted(self_, Id())); }

  void debug(std::string_view text) const { host_->log(self_, PLUGBAY_DEBUG, to_abi(text)); }
  void log(std::string_view text) const { host_->log(self_, PLUGBAY_INFO, to_abi(text)); }
  void warn(std::string_view text) const { host_->log(self_, PLUGBAY_WARNING, to_abi(text)); }
  void error(std::string_view text) const { host_->log(self_, PLUGBAY_ERROR, to_abi(text)); }

  std::chrono::sys_time<Duration> now() const {
    return std::chrono::sys_time<Duration>(Duration(host_->now(self_)));
  }
  std::uint64_t random() const { return host_->random(self_); }

  // The C ABI underneath.
  const plugbay_host& host() const { return *host_; }
  plugbay_instance self() const { return self_; }
  void check(plugbay_status status) const {
    if (status != PLUGBAY_OK) throw Error(static_cast<Status>(status), view(host_->last_error()));
  }
  Id submit(const plugbay_outgoing& outgoing) const {
    plugbay_id id{};
    check(host_->send(self_, &outgoing, &id));
    return id;
  }

 private:
  void answer(const Message& to, const Payload& payload, std::uint32_t flags, Status status,
              std::string_view metadata) const {
    plugbay_outgoing outgoing =
        to_abi(to.from(), payload, {.priority = to.priority(), .metadata = metadata}, flags);
    outgoing.status = to_abi(status);
    check(host_->reply(self_, &to.origin(), &outgoing));
  }

  const plugbay_host* host_;
  plugbay_instance self_;
};

}  // namespace plugbay
