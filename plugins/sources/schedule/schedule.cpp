#include <plugbay/config.hpp>
#include <plugbay/lookup.hpp>

#include "common/local_time.hpp"
#include "sources/schedule/cron.hpp"

namespace schedule {

using namespace std::chrono;

struct Settings {
  plugbay::Duration every = {};
  std::string cron;
  bool utc = false;
  plugbay::Json payload = "tick";

  static void describe(plugbay::Fields<Settings>& fields) {
    fields.optional("every", &Settings::every, "A period, such as 5min");
    fields.optional("cron", &Settings::cron, "Five fields, such as 0 9 * * mon-fri");
    fields.optional("utc", &Settings::utc, "Read cron in UTC, not in local time");
    fields.optional("payload", &Settings::payload, "What it emits; by default, tick");
  }

  void check(plugbay::Mistakes& mistakes) const try {
    if (cron.empty() == (every == plugbay::Duration::zero()))
      mistakes.add({}, "it needs either every or cron");
    if (!cron.empty()) const Cron parsed(cron);
  } catch (const plugbay::Error& error) {
    mistakes.add({"cron"}, error.what());
  }
};

class Schedule {
 public:
  static constexpr auto metadata = R"({
    "description": "Emits a message at set times, each in a trace of its own.",
    "single": true, "ports": {"inputs": [], "outputs": ["out"]}})";

  plugbay::Config<Settings> config;

  void on_start(plugbay::Context& ctx) {
    if (config.cron.empty()) return ctx.every(config.every, timer);
    cron_.emplace(config.cron);
    const Minute now = look_at_the_clock(ctx);
    if (!latest_) latest_ = last_look_ = now;
  }

  void on_timer(plugbay::Context& ctx, const plugbay::Message&) {
    if (cron_ && !has_come_due(look_at_the_clock(ctx))) return;
    ctx.emit("out", config.payload.is_string() ? plugbay::Payload(plugbay::text_of(config.payload))
                                               : plugbay::json(config.payload));
  }

  std::string save() const {
    if (!latest_) return "{}";
    return plugbay::to_text(
        plugbay::JsonObject{{"latest", latest_->time_since_epoch().count()},
                            {"last_look", last_look_.time_since_epoch().count()}});
  }
  void restore(std::string_view state) {
    const plugbay::Json saved = plugbay::parse_json(state);
    if (saved.as_object().empty()) return;
    latest_ = Minute(minutes(plugbay::integer_at(saved, "latest")));
    last_look_ = Minute(minutes(plugbay::integer_at(saved, "last_look")));
  }

 private:
  static constexpr auto timer = "due";
  // More than this is the clock being set, or the host having been down.
  static constexpr hours longest_jump{3};

  // It looks each minute, since the clock may be set at any time.
  Minute look_at_the_clock(const plugbay::Context& ctx) const {
    const auto now = ctx.now();
    const Minute minute = floor<minutes>(now);
    ctx.every(minute + minutes(1) + milliseconds(20) - now, timer);
    return config.utc ? minute : minute + common::utc_offset(minute);
  }

  // A job with set hours runs once, even if the clocks skip its time or pass it twice.
  bool has_come_due(Minute now) {
    const bool is_new = std::exchange(last_look_, now) != now;
    if (!cron_->names_its_hours() || abs(now - *latest_) > longest_jump)
      latest_ = now - minutes(is_new ? 1 : 0);
    bool is_due = false;
    while (*latest_ < now) is_due = cron_->is_due(*latest_ += minutes(1)) || is_due;
    return is_due;
  }

  std::optional<Cron> cron_;
  std::optional<Minute> latest_;  // that has been weighed
  Minute last_look_;
};

}  // namespace schedule

PLUGBAY_AGENT(schedule::Schedule, "schedule", "1.0.0")
