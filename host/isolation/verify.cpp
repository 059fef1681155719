#include "isolation/verify.hpp"

#include <fmt/format.h>

#include <list>
#include <plugbay/detail/output.hpp>
#include <thread>

#include "isolation/idle_host.hpp"
#include "kernel/clock.hpp"
#include "kernel/message.hpp"
#include "loader/script.hpp"
#include "platform/child_process.hpp"
#include "platform/local_channel.hpp"
#include "platform/process.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay::isolation {
namespace {

using namespace std::chrono_literals;

constexpr auto time_limit = 30s;
constexpr auto time_for_threads_to_end = 200ms;
constexpr int found_a_fault = 70;
// A run() that never reaches receive() would go on for ever.
constexpr int most_wakes = 10'000;

// The plugin's own threads may call too, but only those of the calling thread matter here.
thread_local std::list<Id> due_wakes;
thread_local bool wants_task = false;
thread_local std::string task_failure;

const plugbay_host& host() {
  static const plugbay_host table = [] {
    plugbay_host host = idle_host();
    host.wait = [](plugbay_instance, std::int32_t, std::int64_t, plugbay_id* id) -> plugbay_status {
      const Id wait = due_wakes.emplace_back(kernel::new_id());
      if (id != nullptr) *id = wait;
      return PLUGBAY_OK;
    };
    host.finish = [](plugbay_instance, plugbay_id, plugbay_status outcome,
                     plugbay_bytes reason) -> plugbay_status {
      if (outcome != PLUGBAY_OK) task_failure = view(reason);
      return PLUGBAY_OK;
    };
    host.receive = [](plugbay_instance) -> plugbay_status {
      wants_task = true;
      return PLUGBAY_OK;
    };
    return host;
  }();
  return table;
}

class Verification {
 public:
  Verification(std::string config, std::vector<std::string> messages)
      : config_(std::move(config)), messages_(std::move(messages)) {}

  bool is_sound() const { return sound_; }

  void run_lifecycle(const plugbay_plugin& plugin) {
    plugin_ = &plugin;
    step("load", [&](plugbay_output* out) {
      return plugin_->load == nullptr ? PLUGBAY_OK : plugin_->load(&host(), out);
    });
    void* const first = init(0);
    hook("start", plugin_->start, first);
    feed(first);
    hook("pause", plugin_->pause, first);
    hook("resume", plugin_->resume, first);
    void* const second = init(1);
    hand_over(first, second);
    stop(first, PLUGBAY_STOP_RELOAD);
    hook("start", plugin_->start, second);
    plugin_->destroy(first);
    stop(second, PLUGBAY_STOP_FINAL);
    plugin_->destroy(second);
    if (plugin_->unload != nullptr) plugin_->unload();
    report("ok", "lifecycle", "load, init, start, pause, resume, stop, destroy and unload");
  }

  void run_and_unload(const loader::Code& code) {
    const std::size_t threads = platform::thread_ids().size();
    std::shared_ptr<const plugbay_plugin> opened = loader::open_code(code);
    run_lifecycle(*opened);
    if (!check_threads(threads) || !code.loader.empty()) return;
    opened.reset();
    const bool stays = platform::has_mapped(code.copy);
    report(stays ? "note" : "ok", "unmapping",
           stays ? "it stays mapped, which costs " +
                       text::size_text(std::filesystem::file_size(code.copy)) +
                       " or less for each reload; a thread_local with a destructor does that"
                 : "it is unmapped");
  }

  void report(std::string_view verdict, std::string_view subject, std::string_view finding) {
    sound_ = sound_ && verdict != "FAIL";
    std::fputs(fmt::format("  {:5} {}: {}\n", verdict, subject, text::printable(finding)).c_str(),
               stdout);
    std::fflush(stdout);
  }

 private:
  template <class Call>
  static std::string step(std::string_view name, const Call& call) {
    detail::TextOutput out;
    if (call(&out) >= PLUGBAY_FAILED)
      throw Error(Status::failed, fmt::format("{} failed: {}", name, out.text));
    return out.text;
  }

  static std::string hook(std::string_view name, plugbay_status (*function)(void*, plugbay_output*),
                          void* instance) {
    return function == nullptr
               ? ""
               : step(name, [&](plugbay_output* out) { return function(instance, out); });
  }

  void* init(std::uint32_t generation) const {
    const plugbay_setup setup{sizeof setup,     generation,     &host(), plugin_, 0,
                              to_abi("verify"), to_abi(config_)};
    void* instance = nullptr;
    step("init", [&](plugbay_output* out) { return plugin_->init(&setup, &instance, out); });
    return instance;
  }

  void stop(void* instance, std::int32_t reason) const {
    if (plugin_->stop != nullptr)
      step("stop", [&](plugbay_output* out) { return plugin_->stop(instance, reason, out); });
  }

  // False if it has not come to wait for mail.
  bool settle(void* instance) const {
    for (int wakes = 0; !due_wakes.empty() && wakes < most_wakes; ++wakes) {
      const kernel::MessagePtr wake = kernel::make_wake(due_wakes.front());
      due_wakes.pop_front();
      step("a wake",
           [&](plugbay_output* out) { return plugin_->deliver(instance, wake.get(), out); });
    }
    return (plugin_->flags & PLUGBAY_PULLS) == 0 || wants_task;
  }

  void feed(void* instance) {
    bool is_waiting = settle(instance);
    if (!is_waiting && !due_wakes.empty())
      report("FAIL", "draining", "run() never comes to receive(), so a reload would wait in vain");
    for (const std::string& text : messages_) {
      if (!is_waiting)
        return report("note", "mail",
                      "it waits for another agent, so the other messages were left out");
      plugbay_message fields = kernel::draft(PLUGBAY_MAIL, {}, kernel::external_sender, "verify");
      fields.payload = to_abi(text);
      wants_task = false;
      step("the message " + text::quoted(text), [&](plugbay_output* out) {
        return plugin_->deliver(instance, kernel::Message::make(fields).get(), out);
      });
      is_waiting = settle(instance);
      if (!task_failure.empty())
        throw Error(Status::failed,
                    "the message " + text::quoted(text) + " failed: " + task_failure);
    }
  }

  void hand_over(void* from, void* to) {
    if (plugin_->save == nullptr)
      return report("note", "state", "it has no save, so each reload starts it afresh");
    const std::string state = hook("save", plugin_->save, from);
    step("restore", [&](plugbay_output* out) {
      return plugin_->restore(to, plugin_->state_version, to_abi(state), out);
    });
    const std::string again = hook("save", plugin_->save, to);
    if (again == state)
      return report("ok", "state",
                    text::size_text(state.size()) + " came through save and restore unchanged");
    report("FAIL", "state",
           fmt::format("it saved {}, but after restoring that, {}", text::quoted(state),
                       text::quoted(again)));
  }

  bool check_threads(std::size_t before) {
    const kernel::Time deadline = kernel::after(time_for_threads_to_end);
    while (platform::thread_ids().size() > before && kernel::Clock::now() < deadline)
      std::this_thread::sleep_for(5ms);
    const std::size_t now = platform::thread_ids().size();
    report(now > before ? "FAIL" : "ok", "threads",
           now > before ? text::counted(now - before, "thread") +
                              " left running; join them in stop or the destructor"
                        : "none left running");
    return now <= before;
  }

  std::string config_;
  std::vector<std::string> messages_;
  const plugbay_plugin* plugin_ = nullptr;
  bool sound_ = true;
};

template <class Run>
bool passes(Verification verification, const Run& run) {
  try {
    run(verification);
  } catch (const Error& error) {
    verification.report("FAIL", "lifecycle", error.what());
  }
  return verification.is_sound();
}

}  // namespace

std::string verify_in_children(const plugbay_plugin& proxy, const std::string& config,
                               const std::vector<std::string>& messages) {
  return passes({config, messages}, [&proxy](Verification& it) { it.run_lifecycle(proxy); })
             ? ""
             : "see above";
}

std::string verify(const std::filesystem::path& helper, const loader::Copy& copy,
                   const std::string& config, const std::vector<std::string>& messages) {
  std::vector<std::string> command{helper.string(), std::string(verify_argument)};
  std::ranges::move(copy.code().words(), std::back_inserter(command));
  command.push_back(config);
  command.insert(command.end(), messages.begin(), messages.end());
  auto [own_end, its_end] = platform::LocalStream::pair();
  platform::ChildProcess child(command, {.inherited = {&its_end.descriptor()}});
  its_end = platform::LocalStream(platform::Descriptor());
  if (!own_end.wait_for_hang_up(time_limit))
    return "it hung for " + text::duration_text(time_limit);
  const platform::Ending ending = child.kill();
  if (ending.succeeded()) return {};
  return ending.code == found_a_fault ? "see above" : "its process " + ending.text();
}

void run_verification(std::span<char*> arguments) {
  std::thread([parent = platform::LocalStream(platform::inherited_descriptor(0))] {
    parent.wait_for_hang_up(std::nullopt);
    platform::kill_own_group();
  }).detach();
  const loader::Code code = loader::Code::from_words(arguments);
  const std::span rest = arguments.subspan(loader::Code::word_count);
  const bool is_sound = passes({rest.front(), {rest.begin() + 1, rest.end()}},
                               [&code](Verification& it) { it.run_and_unload(code); });
  platform::exit_now(is_sound ? 0 : found_a_fault);
}

}  // namespace plugbay::isolation
