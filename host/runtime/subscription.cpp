#include "runtime/subscription.hpp"

#include <condition_variable>
#include <deque>
#include <plugbay/plugin.hpp>

#include "runtime/system.hpp"
#include "text/text.hpp"

namespace plugbay::runtime {
namespace {

constexpr std::size_t messages_in_hand = 64;
constexpr std::chrono::milliseconds reader_poll{100};

}  // namespace

struct Subscription::Inbox {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Deferred> tasks;
  bool has_stopped = false;
  kernel::Agent* agent = nullptr;
};

struct Subscription::Collector {
  std::shared_ptr<Inbox> inbox;

  void on_message(Context& ctx, const Message& msg) const {
    const std::lock_guard lock(inbox->mutex);
    inbox->tasks.push_back(ctx.defer(msg));
    inbox->changed.notify_one();
  }
  void on_stop(Context&) const {
    const std::lock_guard lock(inbox->mutex);
    for (Deferred& task : std::exchange(inbox->tasks, {}))
      task.fail("its subscriber had left", Status::stopped);
    inbox->has_stopped = true;
    inbox->changed.notify_one();
  }
};

Subscription::Subscription(System& system, std::string_view topic)
    : system_(system), inbox_(std::make_shared<Inbox>()) {
  if (const std::string problem = kernel::topic_problem(topic); !problem.empty())
    throw Error(Status::invalid, text::quoted(topic) + " is not a topic: " + problem);
  auto make = [inbox = inbox_] { return Collector{inbox}; };
  auto spec = std::make_shared<kernel::Spec>();
  spec->build =
      std::make_shared<Plugin>(std::make_shared<detail::Definition<Collector, decltype(make)>>(
                                   "subscription", "outside", make))
          ->build({});
  spec->parent = kernel::external_sender;  // so that no `apply` takes it for the manifest's
  spec->kind = kernel::Kind::service;
  spec->subscribe = {std::string(topic)};
  spec->output_ports.emplace();
  spec->max_concurrent_tasks = messages_in_hand;

  const std::lock_guard lock(system.roster_mutex);
  if (!system.opened || system.kernel.stopping)
    throw Error(Status::stopped, "the host is not running");
  for (std::size_t number = 1; spec->name.empty() || !system.kernel.registry.is_free(spec->name);)
    spec->name = spec->parent + ".subscriber-" + std::to_string(number++);
  inbox_->agent = &system.kernel.registry.add(system.kernel, spec, spec->name);
  inbox_->agent->launch();
}

Subscription::~Subscription() {
  // Once it has left, its place may be another's.
  const std::lock_guard names(system_.roster_mutex);
  std::unique_lock lock(inbox_->mutex);
  if (inbox_->has_stopped) return;
  lock.unlock();
  inbox_->agent->stop(kernel::StopMode::now);
}

void Subscription::read(const std::function<void(const Message&)>& take, const GaveUp& gave_up) {
  while (true) {
    std::unique_lock lock(inbox_->mutex);
    const auto has_news = [this] { return inbox_->has_stopped || !inbox_->tasks.empty(); };
    while (!inbox_->changed.wait_for(lock, reader_poll, has_news)) {
      if (gave_up && gave_up()) return;
    }
    if (inbox_->has_stopped) return;
    Deferred task = std::move(inbox_->tasks.front());
    inbox_->tasks.pop_front();
    lock.unlock();
    try {
      take(task.message());
    } catch (const std::exception& error) {
      task.fail(error.what(), Status::cancelled);
      throw;
    }
    task.done();
  }
}

}  // namespace plugbay::runtime

namespace plugbay {

runtime::Subscription Runtime::subscribe(std::string_view topic) {
  return {*system_, topic};
}

}  // namespace plugbay
