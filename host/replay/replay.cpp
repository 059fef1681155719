#include "replay/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <plugbay/detail/output.hpp>

#include "journal/entry.hpp"
#include "replay/script.hpp"
#include "text/text.hpp"

namespace plugbay::replay {
namespace {

constexpr std::size_t differences_shown = 10;
// For a run() that waits outside any task, once it has sent all that it was recorded to.
constexpr unsigned idle_wakes = 100;

std::vector<Output> outputs_of(const std::deque<RecordedCall>& calls) {
  std::vector<Output> outputs;
  for (const RecordedCall& call : calls) {
    if (call.output) outputs.push_back(*call.output);
  }
  return outputs;
}

// The host masks the reason of an error, and calls joined parts text; neither is the plugin's
// doing.
bool is_same(const Output& recorded, Output now) {
  if (recorded.is_reply && recorded.status != PLUGBAY_OK &&
      recorded.payload.find("[secret]") != std::string::npos)
    now.payload = recorded.payload;
  if (recorded.is_reply && recorded.content == PLUGBAY_TEXT && now.status != PLUGBAY_OK)
    now.content = PLUGBAY_TEXT;
  return recorded == now;
}

// Shows each from a little before they part, or long ones would look alike.
std::pair<std::string, std::string> contrast(Output before, Output now) {
  constexpr std::size_t context = 60;
  const auto common = static_cast<std::size_t>(
      std::ranges::mismatch(before.payload, now.payload).in1 - before.payload.begin());
  if (common > 2 * context && before.payload != now.payload) {
    before.payload.replace(0, common - context, "...");
    now.payload.replace(0, common - context, "...");
  }
  if (before.text() != now.text()) return {before.text(), now.text()};
  return {text::quoted(before.payload), text::quoted(now.payload)};
}

class Replayer {
 public:
  Replayer(const plugbay_plugin& plugin, std::string_view name, const kernel::Spec& spec)
      : plugin_(plugin), name_(name), config_(spec.config), pulls_(spec.pulls()) {
    Script::current() = &script_;
    verdict.build = spec.build.number();
  }
  ~Replayer() {
    end_instance();
    Script::current() = nullptr;
  }
  Replayer(const Replayer&) = delete;
  Replayer& operator=(const Replayer&) = delete;

  Verdict verdict;

  bool play(Beginning& beginning) {
    end_instance();
    const std::vector<Output> expected = outputs_of(beginning.calls);
    script_ = {.outside_calls = std::move(beginning.calls)};
    const plugbay_setup setup{sizeof setup,  beginning.generation, &scripted_host(), &plugin_, 0,
                              to_abi(name_), to_abi(config_)};
    has_instance_ =
        call("init", [&](plugbay_output* out) { return plugin_.init(&setup, &instance_, out); });
    if (!has_instance_) return false;
    if (const auto& state = beginning.state;
        state && !call("restore", [&](plugbay_output* out) -> plugbay_status {
          if (plugin_.restore != nullptr)
            return plugin_.restore(instance_, state->version, to_abi(state->bytes), out);
          out->write(out, to_abi("it has no restore, and the recording begins from a saved state"));
          return PLUGBAY_UNSUPPORTED;
        })) {
      return false;
    }
    if (!call("start", [&](plugbay_output* out) { return plugin_.start(instance_, out); }))
      return false;
    if (!give_wakes(beginning.is_compared ? expected.size() : 0)) return false;
    // Later ones were made between its tasks, or are yet to come.
    script_.sent_outside.resize(
        std::min(script_.sent_outside.size(), script_.wakes.empty() ? SIZE_MAX : expected.size()));
    if (beginning.is_compared)
      compare("its start", expected, script_.sent_outside,
              !script_.sent_outside.empty() && script_.wants_task);
    return true;
  }

  bool play(Delivery& delivery) {
    const plugbay_message& message = *delivery.message;
    const auto cause = [&] {
      if (message.kind == PLUGBAY_WAKE) return "a wait for message " + Id(delivery.cause.id).text();
      return fmt::format("{} {}, {}: {}", message.kind == PLUGBAY_REPLY ? "reply" : "message",
                         Id(message.origin.id).text(), journal::route(message),
                         journal::summary(message));
    };
    const std::vector<Output> expected = outputs_of(delivery.calls);
    const bool is_task = message.kind == PLUGBAY_MAIL || message.kind == PLUGBAY_TIMER;
    // It has gone another way, and waits for something that never happened.
    if (is_task && pulls_ && !script_.wants_task && last_task_) {
      plugin_.interrupt(instance_, last_task_, PLUGBAY_CANCELLED);
      if (!give_wakes(0)) return false;
    }
    script_.calls = std::move(delivery.calls);
    script_.sent.clear();
    script_.task = delivery.cause.id;
    script_.failed = false;
    detail::TextOutput reason;
    plugbay_status status = PLUGBAY_OK;
    if (!script_.has_exited && (!is_task || !pulls_ || script_.wants_task)) {
      if (is_task) {
        last_task_ = delivery.cause.id;
        script_.wants_task = false;
      }
      script_.is_in_delivery = true;
      status = plugin_.deliver(instance_, &message, &reason);
      script_.is_in_delivery = false;
    }
    if (has_died(status)) {
      verdict.crash = fmt::format("it crashed on {}: {}", cause(), reason.text);
      return false;
    }
    if (delivery.is_compared) {
      ++verdict.deliveries;
      const std::size_t differing = verdict.differing;
      const bool failed = script_.failed || status >= PLUGBAY_FAILED;
      if (compare(cause(), expected, script_.sent, false, delivery.may_be_cut_short) && failed &&
          !delivery.failed && !delivery.may_be_cut_short) {
        note({cause(), "it was handled",
              "it failed" + (reason.text.empty() ? "" : ": " + text::printable(reason.text))});
      }
      if (verdict.differing > differing && delivery.build != verdict.build)
        verdict.other_builds.insert(delivery.build);
    }
    return give_wakes(0);
  }

 private:
  bool has_died(plugbay_status status) const {
    if (status != PLUGBAY_CRASHED && status != PLUGBAY_KILLED) return false;
    // A plugin may also pass on that status from a request of its own.
    detail::TextOutput unused;
    return plugin_.health(instance_, &unused) == status;
  }

  template <class Call>
  bool call(std::string_view name, const Call& body) {
    detail::TextOutput reason;
    if (body(&reason) < PLUGBAY_FAILED) return true;
    verdict.crash = fmt::format("it failed in {}: {}", name, reason.text);
    return false;
  }

  bool give_wakes(std::size_t outputs_wanted) {
    for (unsigned idle = 0; !script_.wakes.empty() && idle < idle_wakes; ++idle) {
      if (!pulls_ && idle > 0 && script_.sent_outside.size() >= outputs_wanted) break;
      const kernel::MessagePtr wake = kernel::make_wake(script_.wakes.front());
      script_.wakes.pop_front();
      const std::size_t sent = script_.sent_outside.size();
      if (!call("run()",
                [&](plugbay_output* out) { return plugin_.deliver(instance_, wake.get(), out); }))
        return false;
      if (sent < script_.sent_outside.size() && sent < outputs_wanted) idle = 0;
    }
    if (outputs_wanted == 0 && !script_.wants_task && script_.sent_outside.size() > idle_wakes)
      script_.sent_outside.clear();
    return true;
  }

  bool compare(const std::string& cause, const std::vector<Output>& expected,
               const std::vector<Output>& sent, bool may_send_fewer, bool may_send_more = false) {
    const auto [before, now] = std::ranges::mismatch(expected, sent, is_same);
    if (now == sent.end() && (before == expected.end() || may_send_fewer)) return true;
    if (before == expected.end() && may_send_more) return true;
    Difference difference{cause, before != expected.end() ? before->text() : "nothing more",
                          now != sent.end() ? now->text() : "nothing more"};
    if (before != expected.end() && now != sent.end())
      std::tie(difference.before, difference.now) = contrast(*before, *now);
    note(std::move(difference));
    return false;
  }

  void note(Difference difference) {
    if (++verdict.differing <= differences_shown)
      verdict.first_differences.push_back(std::move(difference));
  }

  // Without a stop, whose reports would be no part of the recording.
  void end_instance() {
    if (std::exchange(has_instance_, false)) plugin_.destroy(instance_);
    last_task_ = {};
  }

  const plugbay_plugin& plugin_;
  std::string_view name_;
  std::string_view config_;
  bool pulls_;
  Script script_;
  void* instance_ = nullptr;
  bool has_instance_ = false;
  Id last_task_;
};

}  // namespace

std::vector<std::string> Verdict::lines(std::string_view agent) const {
  const std::string count = fmt::format("{} deliver{}", deliveries, deliveries == 1 ? "y" : "ies");
  if (is_same()) return {fmt::format("{}: the same over {}", agent, count)};
  std::vector<std::string> all{
      fmt::format("{}: {} in {}", agent,
                  text::counted(differing + (crash.empty() ? 0 : 1), "difference"), count)};
  for (const Difference& each : first_differences) {
    all.insert(all.end(),
               {"  at " + each.cause, "    before: " + each.before, "    now:    " + each.now});
  }
  if (differing > first_differences.size())
    all.push_back(fmt::format("  and {} more", differing - first_differences.size()));
  if (!crash.empty()) all.push_back("  " + crash);
  if (!other_builds.empty())
    all.push_back(fmt::format("  recorded with build {:08x}, and replayed against {:08x}",
                              fmt::join(other_builds, " and "), build));
  return all;
}

Verdict replay(const Recording& recording, const Selection& selection, const plugbay_plugin& proxy,
               const kernel::Spec& spec) {
  Replayer replayer(proxy, selection.agent, spec);
  const bool was_recorded = read_recording(
      recording.history, recording.files, recording.live, selection, [&replayer](Step& step) {
        return std::visit([&replayer](auto& each) { return replayer.play(each); }, step);
      });
  replayer.verdict.was_recorded = was_recorded;
  return std::move(replayer.verdict);
}

}  // namespace plugbay::replay
