#include <deque>
#include <plugbay/config.hpp>
#include <plugbay/protocols/model.hpp>

#include "common/text.hpp"

namespace {

using plugbay::Context;
using plugbay::Duration;
using plugbay::Error;
using plugbay::Message;
using plugbay::Status;
using plugbay::Task;
using Time = std::chrono::sys_time<Duration>;

struct Rate {
  std::size_t calls = 0;
  Duration per = std::chrono::minutes(1);

  static void describe(plugbay::Fields<Rate>& fields) {
    fields.required("calls", &Rate::calls).min(1).max(1e6);
    fields.optional("per", &Rate::per, "1min by default");
  }
};

struct Settings {
  std::vector<plugbay::Address> models;
  plugbay::Named<double> costs;
  plugbay::Named<Rate> rates;
  Duration timeout = Duration::zero();

  static void describe(plugbay::Fields<Settings>& fields) {
    fields.required("models", &Settings::models, "In the order to try them").set("minItems", 1);
    fields.optional("costs", &Settings::costs, "By model. If given, the cheapest is tried first");
    fields.optional("rates", &Settings::rates, "By model: the most calls in a time");
    fields.optional("timeout", &Settings::timeout, "After which the next model is tried");
  }

  void check(plugbay::Mistakes& mistakes) const {
    const auto check_names = [&](const char* key, const auto& by_model) {
      for (const auto& [name, value] : by_model) {
        if (std::ranges::find(models, name, [](const std::string& it) { return it; }) ==
            models.end())
          mistakes.add({key, name}, "it is not among the models");
      }
    };
    check_names("costs", costs);
    check_names("rates", rates);
    for (const std::string& name : models) {
      if (!costs.empty() &&
          std::ranges::find(costs, name, &decltype(costs)::value_type::first) == costs.end())
        mistakes.add({"costs"}, common::quoted(name) + " has none");
    }
  }
};

struct Route {
  std::string model;
  double cost = 0;
  Rate rate = {};
  std::deque<Time> booked = {};  // its latest calls, some of which may lie ahead

  Time free_at(Time now) const {
    if (rate.calls == 0 || booked.size() < rate.calls) return now;
    return std::max(now, booked.front() + rate.per);
  }
  void book(Time time) {
    booked.push_back(time);
    if (booked.size() > rate.calls) booked.pop_front();
  }
};

// Another model would fare no better.
bool ends_the_trace(Status status) {
  return status == Status::over_budget || status == Status::cancelled || status == Status::denied;
}

class Router {
 public:
  static constexpr auto metadata = R"({
    "description": "A model that passes each call to the first of several that can take it.",
    "role": "model", "protocols": ["model/1"], "max_concurrent_tasks": 4096,
    "ports": {"inputs": ["embed"], "outputs": ["out"]},
    "capabilities": {"streaming": true, "tool_calling": true}})";

  plugbay::Config<Settings> config;

  void on_init(Context&) {
    for (const std::string& name : config.models) {
      Route& route = routes_.emplace_back(Route{name});
      for (const auto& [model, cost] : config.costs) route.cost = model == name ? cost : route.cost;
      for (const auto& [model, rate] : config.rates) route.rate = model == name ? rate : route.rate;
    }
    std::ranges::stable_sort(routes_, {}, &Route::cost);
  }

  Task<> on_message(Context& ctx, const Message& call) {
    std::vector<Route*> left = able_to_take(ctx, call);
    std::vector<std::string> failures;
    while (true) {
      const Time now = ctx.now();
      const auto soonest =
          std::ranges::min_element(left, {}, [now](const Route* it) { return it->free_at(now); });
      Route& route = **soonest;
      left.erase(soonest);
      const Time start = route.free_at(now);
      route.book(start);
      // Even for no time, so that a recovery, which has lost the bookings, makes the same calls.
      if (!config.rates.empty()) co_await ctx.sleep(start - now);
      bool has_spoken = false;
      try {
        co_await relay(ctx, call, route.model, has_spoken);
        co_return;
      } catch (const Error& error) {
        if (has_spoken || ends_the_trace(error.status())) throw;
        failures.emplace_back(error.what());
        if (left.empty())
          throw Error(error.status(), "every model failed: " + common::joined(failures, "; "));
      }
    }
  }

 private:
  std::vector<Route*> able_to_take(const Context& ctx, const Message& call) {
    std::vector<std::string> needs;
    if (call.port().empty()) {
      const plugbay::model::Call asked(call);
      needs = asked.request.needs;
      if (!asked.request.tools.empty()) needs.emplace_back("tool_calling");
    }
    std::vector<Route*> able;
    for (Route& route : routes_) {
      if (needs.empty() || can_all(plugbay::Profile(ctx, route.model), needs))
        able.push_back(&route);
    }
    if (able.empty())
      throw Error(Status::unsupported, "no model has all of: " + common::joined(needs, ", "));
    return able;
  }

  static bool can_all(const plugbay::Profile& model, const std::vector<std::string>& needs) {
    return std::ranges::all_of(needs, [&](const std::string& need) { return model.can(need); });
  }

  // The reply's metadata is left behind, or its tokens would be counted twice.
  Task<> relay(Context& ctx, const Message& call, std::string to, bool& has_spoken) const {
    if (!call.port().empty()) to.append("/").append(call.port());
    const plugbay::Options options{.priority = call.priority(), .timeout = config.timeout};
    if (!call.wants_stream()) {
      const Message whole = co_await ctx.ask(to, call, options);
      ctx.reply_or_emit(call, "out", whole);
      co_return;
    }
    plugbay::Stream stream = ctx.ask_stream(to, call, options);
    std::optional<Message> piece = co_await stream.next();
    for (; piece && piece->is_part(); piece = co_await stream.next()) {
      has_spoken = true;
      ctx.reply_part(call, *piece);
    }
    ctx.reply(call, piece ? plugbay::Payload(*piece) : plugbay::Payload());
  }

  std::vector<Route> routes_;
};

}  // namespace

PLUGBAY_AGENT(Router, "router", "1.0.0")
