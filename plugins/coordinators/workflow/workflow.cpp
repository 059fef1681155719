// It saves nothing: after a crash, the host feeds a run the replies that it had had.
#include <deque>
#include <plugbay/group.hpp>
#include <plugbay/protocols/reasoner.hpp>

#include "common/text.hpp"
#include "coordinators/workflow/graph.hpp"

namespace workflow {
namespace {

using plugbay::Error;
using plugbay::Status;
using plugbay::Task;
using plugbay::reasoner::Reply;

Json value_of(const plugbay::Message& message) {
  return message.content() == plugbay::Content::json
             ? plugbay::parse_json(message.text())
             : Json(common::with_valid_utf8(message.text()));
}

Reply reply_of(const Json& value) {
  const bool is_text = value.is_string() || value.is_null();
  return {as_text(value), is_text ? plugbay::Content::text : plugbay::Content::json};
}

// After a crash, an outside effect may have happened; the others would only come again.
bool is_worth_a_retry(Status status) {
  return status != Status::denied && status != Status::over_budget && status != Status::cancelled &&
         status != Status::invalid && status != Status::crashed;
}

class Run {
 public:
  Run(plugbay::Context& ctx, const Graph& graph, const plugbay::Message& message)
      : ctx_(ctx), graph_(graph), voice_(ctx, message), input_(value_of(message)) {
    for (const Step& step : graph.steps) {
      if (step.needs.empty()) ready_.push_back(progress_.size());
      progress_.push_back({step.needs.size()});
    }
  }

  Task<> to_its_end() {
    plugbay::Group running(ctx_);
    while (!ready_.empty() || !running.empty()) {
      for (; !ready_.empty() && !has_failed_; ready_.pop_front())
        running.start(run(ready_.front()));
      co_await running.next();
    }
    voice_.answer(
        reply_of(graph_.output ? graph_.output->fill(scope({})) : progress_.back().result));
  }

 private:
  struct Progress {
    std::size_t unmet;
    bool has_run = false;
    Json result = {};
  };
  struct Locals {
    const Json* item = nullptr;
    Json index = {};
    Json result = {};
    Json round = {};
  };

  Scope scope(const Locals& locals) const {
    return [this, &locals](const std::string& name) -> const Json& {
      if (name == "input") return input_;
      if (name == "item") return *locals.item;
      if (name == "index") return locals.index;
      if (name == "result") return locals.result;
      return name == "round" ? locals.round : progress_[graph_.places.at(name)].result;
    };
  }

  bool is_wanted(const Step& step) const {
    for (const std::string& name : step.settings.needs) {
      if (name != "input" && !progress_[graph_.places.at(name)].has_run) return false;
    }
    if (step.condition) return is_true(step.condition->evaluate(scope({})));
    return step.needs.empty() || std::ranges::any_of(step.needs, [this](std::size_t need) {
             return progress_[need].has_run;
           });
  }

  Task<> run(std::size_t place) {
    const Step& step = graph_.steps[place];
    Progress& progress = progress_[place];
    try {
      progress.has_run = is_wanted(step);
      if (progress.has_run && step.for_each) {
        co_await map(step, progress.result);
      } else if (progress.has_run) {
        progress.has_run = co_await loop(step, nullptr, 0, progress.result);
      }
    } catch (const Error& error) {
      has_failed_ = true;
      throw Error(error.status(), "step " + common::quoted(step.name) + ": " + error.what());
    }
    voice_.step(progress.has_run ? "done" : "skipped", {{"name", step.name}});
    voice_.aside("step", step.name + (progress.has_run ? "\n" : " (skipped)\n"));
    for (const std::size_t follower : step.followers) {
      if (--progress_[follower].unmet == 0) ready_.push_back(follower);
    }
  }

  Task<> map(const Step& step, Json& result) {
    const Json list = step.for_each->evaluate(scope({}));
    if (!list.is_array() && !list.is_null())
      common::refuse("for_each needs a list, and got " + common::quoted(as_text(list)));
    const std::span<const Json> items = plugbay::items_of(list);
    plugbay::JsonArray& results = result.emplace_array();
    results.resize(items.size());
    plugbay::Group running(ctx_);
    for (std::size_t index = 0; index < items.size(); ++index) {
      if (running.size() == step.settings.parallel) co_await running.next();
      running.start(run_item(step, items[index], index, results[index]));
    }
    co_await running.all();
  }

  Task<> run_item(const Step& step, const Json& item, std::size_t index, Json& result) {
    co_await loop(step, &item, index, result);
  }

  // False if it has failed, and may be skipped.
  Task<bool> loop(const Step& step, const Json* item, std::size_t index, Json& result) {
    Locals locals{item, index};
    try {
      for (std::size_t round = 1; round <= step.settings.max_rounds; ++round) {
        locals.round = round;
        const Json input = input_for(step, locals);
        locals.result = co_await perform(step, input);
        if (step.until && !is_true(step.until->evaluate(scope(locals)))) continue;
        result = std::move(locals.result);
        co_return true;
      }
      throw Error(Status::over_budget, "`until` did not hold within " +
                                           std::to_string(step.settings.max_rounds) + " rounds");
    } catch (const Error& error) {
      if (step.settings.on_failure != "skip") throw;
      voice_.step("failed",
                  {{"name", step.name}, {"error", common::with_valid_utf8(error.what())}});
    }
    co_return false;
  }

  Json input_for(const Step& step, const Locals& locals) const {
    if (step.input) return step.input->fill(scope(locals));
    return locals.item != nullptr ? *locals.item : input_;
  }

  Task<Json> perform(const Step& step, const Json& input) {
    const StepSettings& settings = step.settings;
    if (settings.ask.empty()) co_return input;
    const Reply question = reply_of(input);
    for (std::size_t retry = 0;; ++retry) {
      try {
        const plugbay::Message reply =
            co_await ctx_.ask(settings.ask, question.payload(), {.timeout = settings.timeout});
        co_return value_of(reply);
      } catch (const Error& error) {
        if (retry == settings.retries || !is_worth_a_retry(error.status())) throw;
      }
      co_await ctx_.sleep(settings.retry_delay * (1 << std::min<std::size_t>(retry, 5)));
    }
  }

  plugbay::Context& ctx_;
  const Graph& graph_;
  plugbay::reasoner::Voice voice_;
  Json input_;
  std::vector<Progress> progress_;
  std::deque<std::size_t> ready_;
  bool has_failed_ = false;
};

}  // namespace

class Workflow {
 public:
  static constexpr auto metadata = R"({
    "description": "Runs a graph of steps for each message.",
    "protocols": ["reasoner/1"], "max_concurrent_tasks": 256,
    "ports": {"outputs": ["out", "steps"]}, "capabilities": {"streaming": true}})";

  plugbay::Config<Settings> config;

  void on_init(plugbay::Context&) {
    plugbay::Mistakes none;
    graph_.emplace(config, none);
  }

  void on_start(plugbay::Context& ctx) { digest_ = digest_of(ctx); }

  Task<> on_message(plugbay::Context& ctx, const plugbay::Message& message) const {
    // A run that is fed again is told the old one. Its replies would go to the wrong steps.
    if (digest_of(ctx) != digest_ && message.is_redelivery())
      throw Error(Status::crashed, "its config has changed since this run began");
    Run run(ctx, *graph_, message);
    co_await run.to_its_end();
  }

 private:
  static std::string digest_of(const plugbay::Context& ctx) {
    return std::string(plugbay::text_at(plugbay::Profile(ctx, ctx.name()).facts, "config_digest"));
  }

  std::optional<Graph> graph_;
  std::string digest_;
};

}  // namespace workflow

PLUGBAY_AGENT(workflow::Workflow, "workflow", "1.0.0")
