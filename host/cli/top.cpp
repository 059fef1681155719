#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <thread>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "control/client.hpp"
#include "kernel/clock.hpp"
#include "platform/process.hpp"
#include "text/units.hpp"

namespace plugbay::cli {
namespace {

struct Sample {
  kernel::Time time;
  std::map<std::string, Json> agents;
};

Sample take_sample(control::Client& host) {
  Json agents = parse_json(host.call("status").body, 2 * max_json_depth);
  Sample sample{kernel::Clock::now(), {}};
  for (Json& agent : agents.as_array()) {
    std::string name(agent.at("name").as_string());
    sample.agents.emplace(std::move(name), std::move(agent));
  }
  return sample;
}

struct Row {
  double rate;
  std::vector<std::string> cells;
};

Row make_row(const std::string& name, const Json& now, const Json* before, double seconds) {
  const auto growth = [&](const char* key) {
    return std::max(0.0, now.at(key).to_number<double>() -
                             (before != nullptr ? before->at(key).to_number<double>() : 0));
  };
  const double tasks = growth("handled") + growth("dead_letters");
  const auto mean = [&](const char* key) {
    return tasks > 0 ? text::duration_text(Duration(static_cast<std::int64_t>(growth(key) / tasks)))
                     : "-";
  };
  return {
      tasks / seconds,
      {name, std::string(now.at("state").as_string()),
       fmt::format("{:.0f}", growth("accepted") / seconds), fmt::format("{:.0f}", tasks / seconds),
       to_text(now.at("queued")), mean("waited_ns"), mean("worked_ns"),
       to_text(now.at("dead_letters")), to_text(now.at("restarts")), to_text(now.at("reloads"))}};
}

void print_change(const Sample& before, const Sample& now) {
  const double seconds = std::chrono::duration<double>(now.time - before.time).count();
  std::vector<Row> rows;
  for (const auto& [name, agent] : now.agents) {
    const auto earlier = before.agents.find(name);
    rows.push_back(make_row(name, agent,
                            earlier == before.agents.end() ? nullptr : &earlier->second, seconds));
  }
  std::ranges::stable_sort(rows, std::greater(), &Row::rate);
  const std::size_t screen = platform::terminal_rows();
  if (screen > 2 && rows.size() > screen - 2) rows.resize(screen - 2);
  std::vector<std::vector<std::string>> table{
      {"NAME", "STATE", "IN/S", "DONE/S", "QUEUED", "WAIT", "WORK", "DEAD", "RESTARTS", "RELOADS"}};
  for (Row& row : rows) table.push_back(std::move(row.cells));
  if (screen > 0) print("\x1b[H\x1b[2J");
  print_table(table);
  flush_output();
}

class Top final : public Command {
 public:
  Help help() const override {
    return {"top",
            "Show live rates, queues and latency, busiest first",
            {"plugbay top", "plugbay top --interval 5s --count 1"}};
  }

  void declare(Syntax& syntax) override {
    syntax.duration("--interval", interval_, "The time between tables (default: 1s)");
    syntax.count("--count", count_, SIZE_MAX, "End after this many (default: when the host does)");
  }

  Exit run() override {
    control::Client host(target.state_dir());
    Sample before = take_sample(host);
    try {
      for (std::size_t shown = 0; shown < count_; ++shown) {
        std::this_thread::sleep_for(interval_);
        Sample now = take_sample(host);
        print_change(before, now);
        before = std::move(now);
      }
    } catch (const Error& error) {
      if (error.status() != Status::closed) throw;
      say("the host has ended");
    }
    return Exit::done;
  }

 private:
  Duration interval_ = std::chrono::seconds(1);
  std::size_t count_ = SIZE_MAX;
};

}  // namespace

CommandPtr top_command() {
  return std::make_unique<Top>();
}

}  // namespace plugbay::cli
