#include <chrono>
#include <plugbay/config.hpp>
#include <plugbay/plugin.hpp>
#include <stdexcept>
#include <string>
#include <utility>

using namespace std::chrono_literals;

namespace {

struct Settings {
  std::string greeting = "hello";

  static void describe(plugbay::Fields<Settings>& fields) {
    fields.optional("greeting", &Settings::greeting);
  }
};

std::pair<std::string, std::string> first_word(std::string_view text) {
  const std::size_t space = text.find(' ');
  return {std::string(text.substr(0, space)),
          space == std::string_view::npos ? "" : std::string(text.substr(space + 1))};
}

// Returns whether the verb is one that gives no result.
bool perform(plugbay::Context& ctx, const std::string& verb, const std::string& rest) {
  if (verb == "after") {
    ctx.after(5ms, rest);
  } else if (verb == "every") {
    ctx.every(5ms, rest);
  } else if (verb == "cancel") {
    ctx.cancel_timer(rest);
  } else if (verb == "subscribe") {
    ctx.subscribe(rest);
  } else if (verb == "unsubscribe") {
    ctx.unsubscribe(rest);
  } else if (verb == "log") {
    ctx.log(rest);
  } else if (verb == "finish") {
    ctx.finish();
  } else {
    return false;
  }
  return true;
}

struct Conformer {
  static constexpr auto metadata = R"({"description": "Conforms.", "ports": {"outputs": ["out"]}})";

  plugbay::Config<Settings> config;
  long count = 0;

  plugbay::Task<> on_message(plugbay::Context& ctx, const plugbay::Message& msg) {
    const auto words = first_word(msg.text());
    std::string result;
    if (words.first == "ask" || words.first == "hurry") {
      const plugbay::Duration timeout = words.first == "hurry" ? 50ms : 0ms;
      result = co_await ask(ctx, words.second, timeout);
    } else if (words.first == "sleep") {
      co_await ctx.sleep(std::chrono::milliseconds(std::stol(words.second)));
      ++count;
      result = "slept";
    } else if (words.first == "json") {
      ctx.reply_or_emit(msg, "out", plugbay::json(plugbay::parse_json(words.second)));
      co_return;
    } else {
      result = answer(ctx, msg, words.first, words.second);
    }
    ctx.reply_or_emit(msg, "out", result);
  }

  plugbay::Task<std::string> ask(plugbay::Context& ctx, std::string_view request,
                                 plugbay::Duration timeout) {
    const auto words = first_word(request);
    try {
      const plugbay::Message reply =
          co_await ctx.ask(words.first, words.second, {.timeout = timeout});
      ++count;
      co_return "answer " + std::string(reply.text());
    } catch (const plugbay::Error& error) {
      co_return "error " + std::to_string(static_cast<int>(error.status()));
    }
  }

  std::string answer(plugbay::Context& ctx, const plugbay::Message& msg, const std::string& verb,
                     const std::string& rest) {
    if (verb == "count") return std::to_string(++count);
    if (verb == "greet") return config.greeting + " from " + ctx.name();
    if (verb == "spawn") return ctx.spawn(R"({"plugin": "upper", "name": ")" + rest + "\"}");
    if (verb == "fail") throw plugbay::Error(plugbay::Status::failed, "failed on purpose");
    if (verb == "panic") throw std::logic_error("panicked on purpose");
    if (verb == "inspect") {
      return std::string(msg.from()) + " " + std::string(msg.name()) + " " +
             std::to_string(static_cast<int>(msg.priority())) + " " + msg.trace().text();
    }
    if (verb == "send") {
      const auto [to, text] = first_word(rest);
      ctx.send(to, text, {.priority = plugbay::Priority::high, .type = "note"});
      return "sent";
    }
    if (verb == "find") {
      std::string names;
      for (const std::string& name : ctx.find(rest)) names += (names.empty() ? "" : ",") + name;
      return names;
    }
    if (verb == "roll") {
      const std::string now = std::to_string(ctx.now().time_since_epoch().count());
      return now + " " + std::to_string(ctx.random());
    }
    if (verb == "stream") {
      ctx.reply_part(msg, "a");
      ctx.reply_part(msg, "b");
      return "c";
    }
    return perform(ctx, verb, rest) ? "done" : "heard " + std::string(msg.text());
  }

  static void on_timer(plugbay::Context& ctx, const plugbay::Message& tick) {
    ctx.emit("out", "tick " + std::string(tick.name()));
  }

  void on_stop(plugbay::Context& ctx) const {
    if (ctx.is_final_stop()) ctx.emit("out", "total " + std::to_string(count));
  }

  std::string save() const { return std::to_string(count); }
  void restore(std::string_view state) { count = std::stol(std::string(state)); }
};

}  // namespace

PLUGBAY_AGENT(Conformer, "conformer", "1.0.0")
