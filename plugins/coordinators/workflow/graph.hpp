// A workflow as it is written, and as it has been read and checked.
#pragma once

#include <map>
#include <plugbay/config.hpp>

#include "coordinators/workflow/template.hpp"

namespace workflow {

struct StepSettings {
  plugbay::Address ask;
  std::optional<Json> input;
  std::vector<std::string> needs;
  std::string condition;
  std::string for_each;
  std::size_t parallel = 8;
  std::string until;
  std::size_t max_rounds = 5;
  std::size_t retries = 0;
  plugbay::Duration retry_delay = std::chrono::seconds(1);
  plugbay::Duration timeout = {};
  std::string on_failure = "fail";

  static void describe(plugbay::Fields<StepSettings>& fields);
};

struct Settings {
  plugbay::Named<StepSettings> steps;
  std::optional<Json> output;

  static void describe(plugbay::Fields<Settings>& fields);
  void check(plugbay::Mistakes& mistakes) const;
};

struct Step {
  std::string name;
  StepSettings settings;
  std::optional<Template> input = {};
  std::optional<Expression> condition = {};
  std::optional<Expression> for_each = {};
  std::optional<Expression> until = {};
  std::set<std::size_t> needs = {};  // those that it lists, and those that it mentions
  std::vector<std::size_t> followers = {};
};

class Graph {
 public:
  Graph(const Settings& settings, plugbay::Mistakes& mistakes);

  std::vector<Step> steps;
  std::map<std::string, std::size_t> places;
  std::optional<Template> output;

 private:
  void read(Step& step, plugbay::Mistakes& mistakes) const;
  std::set<std::size_t> steps_among(const std::set<std::string>& names,
                                    const std::set<std::string>& others) const;
  void check_for_circles(plugbay::Mistakes& mistakes) const;
};

}  // namespace workflow
