#include "testing/runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <plugbay/plugin.hpp>

#include "journal/entry.hpp"
#include "journal/reader.hpp"
#include "runtime/system.hpp"
#include "text/text.hpp"

namespace plugbay::testing {
namespace {

using namespace std::chrono_literals;

constexpr auto time_to_settle = 20s;
// For what a plugin's own thread is still working on.
constexpr auto time_for_threads = 2s;
constexpr std::size_t messages_shown = 8;
constexpr std::size_t longest_log = 1U << 20U;

struct StandIn {
  std::vector<Rule> rules;

  void on_message(Context& ctx, const Message& msg) {
    if (!msg.is_request()) return;
    const auto rule = std::ranges::find_if(
        rules, [&msg](const Rule& each) { return each.when.fits_payload(msg.text()); });
    if (rule == rules.end())
      return ctx.reply_error(msg, "the stand-in has no rule for " + text::quoted(msg.text()));
    rule->error ? ctx.reply_error(msg, *rule->error)
                : ctx.reply(msg, Payload::as(rule->reply.content, rule->reply.payload));
    if (rule->once) rules.erase(rule);
  }
};

manifest::AgentEntry& entry_of(manifest::Manifest& manifest, const std::string& name) {
  const auto entry = std::ranges::find(
      manifest.agents, name, [](const manifest::AgentEntry& each) { return each.name.text; });
  if (entry != manifest.agents.end()) return *entry;
  if (!manifest.autoload)
    throw Error(Status::not_found,
                "the manifest has no agent " + text::quoted(name) + " to stand in for");
  manifest.agents.emplace_back().name = name;
  return manifest.agents.back();
}

void stand_in(manifest::AgentEntry& entry, const manifest::AgentEntry& other) {
  entry.plugin = other.plugin;
  entry.yaml_config = other.yaml_config;
  entry.config_where = other.config_where;
}

void stand_in(manifest::AgentEntry& entry, const std::vector<Rule>& rules) {
  auto make = [rules] { return StandIn{rules}; };
  entry.built_in =
      std::make_shared<detail::Definition<StandIn, decltype(make)>>("stand-in", "test", make);
  entry.stands_in = true;
  entry.yaml_config = nullptr;
  entry.process.reset();
  entry.limits.reset();
}

struct Seen {
  kernel::MessagePtr message;
  std::vector<std::string> receivers;
  bool is_dead = false;  // this is its burial, not its sending
  bool is_matched = false;

  std::string_view kind() const {
    return is_dead ? dead_letter_kind : journal::type_name(*message);
  }
};

bool fits(const Seen& seen, const Pattern& pattern) {
  const plugbay_message& message = *seen.message;
  const auto is_receiver = [&pattern](std::string_view name) {
    return kernel::is_instance_of(name, *pattern.to);
  };
  return !seen.is_matched &&
         (!pattern.from || kernel::is_instance_of(view(message.from), *pattern.from)) &&
         (!pattern.to || is_receiver(view(message.to)) ||
          std::ranges::any_of(seen.receivers, is_receiver)) &&
         (pattern.kind ? seen.kind() == *pattern.kind : !seen.is_dead) &&
         (!pattern.name || view(message.name) == *pattern.name) &&
         pattern.fits_payload(view(message.payload));
}

class Session {
 public:
  explicit Session(runtime::System& system)
      : system_(system), reader_(system.journal.history(), {.must_be_whole = true, .live = true}) {}

  void perform(const Post& post) {
    plugbay_outgoing outgoing = post.message.outgoing();
    outgoing.flags = post.is_request ? PLUGBAY_REQUEST : 0;
    Id id;
    system_.kernel.bus
        .send({.call = std::make_shared<kernel::Call>()}, *system_.shared_outbox, outgoing, id)
        .throw_if_failed();
    own_.insert(id);
    perform(Advance{});
  }

  void perform(const Advance& advance) {
    kernel::Alarms& timeline = system_.kernel.timeline;
    const kernel::Time until = timeline.after(advance.time);
    do {
      if (!wait_for([this] { return system_.kernel.is_quiet(); }, time_to_settle)) {
        throw Error(Status::timed_out,
                    "the agents did not come to rest: one is stuck, or they send without end");
      }
      read_on();
    } while (timeline.fire_next(until));
  }

  void perform(const Decide& decide) {
    const kernel::Result denial{Status::denied,
                                "a person denied the call to " + text::quoted(decide.agent)};
    for (kernel::Agent* agent : system_.agents_at(decide.agent)) {
      for (const kernel::MessagePtr& oldest : agent->unapproved()) {
        agent->decide(oldest->id(), decide.approves ? kernel::Result() : denial);
        return perform(Advance{});
      }
    }
    throw Error(Status::failed,
                "nothing waits for approval at " + text::quoted(decide.agent) + unmatched());
  }

  void perform(const Expect& expect) {
    for (const auto& name : {expect.pattern.from, expect.pattern.to}) {
      if (name) check_known(*name);
    }
    const auto is_seen = [&] {
      read_on();
      return std::ranges::any_of(seen_,
                                 [&](const Seen& each) { return fits(each, expect.pattern); });
    };
    const auto is_busy = [](const kernel::Agent* agent) { return agent->report().active > 0; };
    if (!expect.is_absent && !is_seen() &&
        std::ranges::any_of(system_.kernel.registry.all(), is_busy))
      wait_for(is_seen, time_for_threads);
    const auto found =
        std::ranges::find_if(seen_, [&](const Seen& each) { return fits(each, expect.pattern); });
    if (expect.is_absent && found != seen_.end())
      throw Error(Status::failed,
                  "expected no " + expect.pattern.text() + ", but saw" + line_of(*found));
    if (expect.is_absent) return;
    if (found == seen_.end())
      throw Error(Status::failed, "expected a " + expect.pattern.text() + unmatched());
    const auto is_later_on_route = [&](const Seen& later) {
      return later.is_matched && later.is_dead == found->is_dead &&
             journal::route(*later.message) == journal::route(*found->message);
    };
    if (const auto later = std::find_if(found, seen_.end(), is_later_on_route);
        later != seen_.end()) {
      throw Error(Status::failed,
                  fmt::format("the {} came before{}", expect.pattern.text(), line_of(*later)));
    }
    found->is_matched = true;
  }

  // The failure of a request shows in its reply. That of plain mail would go unnoticed.
  void check_for_dead_letters() {
    read_on();
    const auto dead = std::ranges::find_if(seen_, [](const Seen& each) {
      return each.is_dead && !each.is_matched && !each.message->is_request();
    });
    if (dead != seen_.end())
      throw Error(Status::failed, "a message failed, and no step expects that:" + line_of(*dead));
  }

 private:
  // A misspelt name would make any expect_no pass.
  void check_known(const std::string& name) const {
    const std::string_view owner = std::string_view(name).substr(0, name.find(kernel::child_mark));
    if (name == kernel::external_sender || name == kernel::broadcast_address ||
        name.find(':') != std::string::npos)
      return;
    std::vector<std::string> names;
    for (const kernel::Agent* agent : system_.kernel.registry.all()) {
      if (kernel::is_instance_of(agent->name(), owner)) return;
      names.emplace_back(kernel::agent_of(agent->name()));
    }
    throw Error(Status::not_found,
                "there is no agent " + text::quoted(name) + text::suggestion(name, names));
  }

  bool wait_for(const std::function<bool()>& holds, Duration limit) {
    const kernel::Time deadline = kernel::after(limit);
    while (!runtime::wait_briefly_for_rest(system_, holds)) {
      if (kernel::Clock::now() >= deadline) return false;
    }
    return true;
  }

  void read_on() {
    while (const auto record = reader_.next()) {
      if (record->is<journal::Buried>()) {
        const auto buried = record->as<journal::Buried>();
        if (const auto message = messages_.find(buried.message); message != messages_.end())
          seen_.push_back({message->second, {std::string(buried.agent)}, true});
      } else if (record->is<journal::Accepted>()) {
        const auto accepted = record->as<journal::Accepted>();
        const kernel::MessagePtr message = kernel::Message::make(accepted.message);
        messages_[message->id()] = message;
        // The test's own messages prove nothing.
        if (!own_.contains(message->id()))
          seen_.push_back({message, {accepted.receivers.begin(), accepted.receivers.end()}});
      }
    }
  }

  static std::string line_of(const Seen& seen) {
    return fmt::format("\n  {} {}: {}", seen.kind(), journal::route(*seen.message),
                       journal::summary(*seen.message));
  }

  std::string unmatched() const {
    std::string lines;
    std::size_t count = 0;
    for (auto seen = seen_.rbegin(); seen != seen_.rend() && count < messages_shown; ++seen) {
      if (seen->is_matched) continue;
      lines.insert(0, line_of(*seen));
      ++count;
    }
    return lines.empty() ? ", and nothing else was sent" : "; the last that were sent:" + lines;
  }

  runtime::System& system_;
  journal::Reader reader_;
  std::set<Id> own_;
  std::map<Id, kernel::MessagePtr> messages_;
  std::vector<Seen> seen_;
};

}  // namespace

TestResult run_test(const TestFile& file, const Test& test,
                    const std::filesystem::path& manifest_file,
                    const std::filesystem::path& helper) {
  const kernel::Time began = kernel::Clock::now();
  struct Log {
    std::mutex mutex;
    std::string lines;
  };
  const auto log = std::make_shared<Log>();
  manifest::Problems problems(manifest_file.string());
  runtime::Setup setup{.manifest = manifest::read_manifest(manifest_file, problems),
                       .helper = helper,
                       .virtual_time = true};
  setup.manifest.sends.clear();
  setup.manifest.journal = {.on_disk = false, .keep = 1U << 30U};
  for (manifest::AgentEntry& agent : setup.manifest.agents) agent.persist = false;
  setup.log = [log](kernel::Level, std::string_view source, std::string_view text) {
    const std::lock_guard lock(log->mutex);
    if (log->lines.size() < longest_log)
      log->lines += fmt::format("{}: {}\n", source.empty() ? "plugbay" : source, text);
  };

  TestResult result;
  manifest::Position where = test.where;
  try {
    for (const auto& [name, rules] : test.stand_ins)
      stand_in(entry_of(setup.manifest, name), rules);
    for (const manifest::AgentEntry& other : test.other_plugins)
      stand_in(entry_of(setup.manifest, other.name.text), other);
    auto owned = std::make_unique<runtime::System>(std::move(setup), problems);
    Session session(*owned);
    Runtime runtime(std::move(owned));
    const std::shared_ptr<void> at_end(
        nullptr, [&runtime](void*) { runtime.request_stop(Duration::zero()); });
    runtime.start();
    session.perform(Advance{});
    for (const Step& step : test.steps) {
      where = step.where;
      std::visit([&session](const auto& action) { session.perform(action); }, step.action);
    }
    where = test.where;
    session.check_for_dead_letters();
  } catch (const manifest::Mistakes&) {
    throw;
  } catch (const Error& error) {
    result.failure =
        fmt::format("{}:{}:{}: {}", file.path.string(), where.line, where.column, error.what());
  }
  const std::lock_guard lock(log->mutex);
  result.log = log->lines;
  result.took = kernel::Clock::now() - began;
  return result;
}

}  // namespace plugbay::testing
