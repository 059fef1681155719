// A thread reads the file, and sends what it finds to the agent itself. So the handler depends on
// its mail alone, and a recovery neither loses a line nor repeats one.
#include <condition_variable>
#include <mutex>
#include <plugbay/config.hpp>
#include <thread>

#include "common/text.hpp"
#include "sources/follow/tail.hpp"

namespace follow {

using namespace std::chrono_literals;

struct Settings {
  std::string path;
  std::string from = "end";
  std::string contains;

  static void describe(plugbay::Fields<Settings>& fields) {
    fields.required("path", &Settings::path, "It need not exist yet").path();
    fields.optional("from", &Settings::from, "Where to begin the first time")
        .one_of({"end", "start"});
    fields.optional("contains", &Settings::contains, "Leave out the lines without this");
  }

  void check(plugbay::Mistakes& mistakes) const {
    if (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path))
      mistakes.add({"path"}, "it is not a file");
    else if (std::filesystem::exists(path) && !std::ifstream(path))
      mistakes.add({"path"}, "it cannot be read");
  }
};

class Follower {
 public:
  static constexpr auto metadata = R"({
    "description": "Emits each line that is added to a file, in a trace of its own.",
    "single": true, "ports": {"inputs": [], "outputs": ["out"]}})";

  plugbay::Config<Settings> config;

  void on_start(plugbay::Context& ctx) {
    ctx.after(24h, catching_up);  // which keeps the host from being idle meanwhile
    // Now, so that no line is missed that comes once the host has started.
    const Position first = config.from == "end" ? Tail(config.path, {}).position() : Position();
    reader_ = std::jthread(
        [this, first, host = ctx.handle(), name = ctx.name()](const std::stop_token& stop) {
          try {
            read_on(host, name, first, stop);
          } catch (const std::exception& error) {
            if (!host.is_stopped()) host.abort(error.what());
          }
        });
  }
  void on_stop(plugbay::Context&) { reader_ = {}; }
  static void on_timer(plugbay::Context&, const plugbay::Message&) {}

  void on_message(plugbay::Context& ctx, const plugbay::Message& message) {
    if (message.from() != ctx.name()) common::refuse("it takes no mail");
    const plugbay::Json marks = plugbay::parse_json(message.metadata());
    if (!position_ || !plugbay::flag_at(marks, "is_first")) position_ = Position::in(marks);
    const plugbay_origin no_cause{};
    for (std::string_view rest = message.text(); !rest.empty();) {
      std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), line.size() + 1));
      if (line.ends_with('\r')) line.remove_suffix(1);
      if (!common::trimmed(line).empty() && line.find(config.contains) != std::string_view::npos)
        ctx.emit("out", line, {.cause = &no_cause});
    }
    const std::lock_guard lock(mutex_);
    handled_ = {message.id(), *position_};
    changed_.notify_all();
  }

  std::string save() const { return position_ ? plugbay::to_text(position_->json()) : ""; }
  void restore(std::string_view state) {
    if (!state.empty()) position_ = Position::in(plugbay::parse_json(state));
  }

 private:
  static constexpr auto catching_up = "catching-up";
  static constexpr auto time_between_looks = 100ms;

  void read_on(const plugbay::Handle& host, const std::string& name, Position first,
               const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const auto pass_on = [&](const std::string& lines, const plugbay::JsonObject& marks) {
      const plugbay::Id id = host.send(name, lines, {.metadata = plugbay::to_text(marks)});
      return changed_.wait(lock, stop, [&] { return handled_.first == id; });
    };
    // Once this has been handled, so has all that an earlier instance had read.
    plugbay::JsonObject opening = first.json();
    opening["is_first"] = true;
    if (!pass_on("", opening)) return;
    Tail tail(config.path, handled_.second);
    for (bool has_caught_up = false; !stop.stop_requested();) {
      if (const std::string lines = tail.read(); !lines.empty()) {
        pass_on(lines, tail.position().json());
        continue;
      }
      if (!std::exchange(has_caught_up, true)) host.cancel_timer(catching_up);
      changed_.wait_until(lock, stop, std::chrono::system_clock::now() + time_between_looks,
                          [] { return false; });
    }
  }

  std::optional<Position> position_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::pair<plugbay::Id, Position> handled_;
  std::jthread reader_;
};

}  // namespace follow

PLUGBAY_AGENT(follow::Follower, "follow", "1.0.0")
