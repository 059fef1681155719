#include "coordinators/workflow/graph.hpp"

#include "common/text.hpp"

namespace workflow {
namespace {

std::set<std::string> names_in(const auto& parsed) {
  std::set<std::string> names;
  parsed.collect_names(names);
  return names;
}

void noting(plugbay::Mistakes& mistakes, const std::vector<std::string>& path, const auto& read) {
  try {
    read();
  } catch (const plugbay::Error& error) {
    mistakes.add(path, error.what());
  }
}

bool can_name_a_step(const std::string& name) try {
  const std::set<std::string_view> taken{"input", "item", "index", "result",
                                         "round", "and",  "or",    "in"};
  const Expression parsed = Expression::parse(name);
  return parsed.kind == Expression::Kind::name && parsed.word == name && !taken.contains(name);
} catch (const plugbay::Error&) {
  return false;
}

}  // namespace

void StepSettings::describe(plugbay::Fields<StepSettings>& fields) {
  using S = StepSettings;
  fields.optional("ask", &S::ask, "The agent or tool. Without one, the step's result is its input");
  fields.optional("input", &S::input, "A template. By default, the item or the workflow's input");
  fields.optional("needs", &S::needs, "Steps that must have run, and not been skipped");
  fields.optional("if", &S::condition, "It is skipped unless this holds");
  fields.optional("for_each", &S::for_each, "A list; it runs for each item");
  fields.optional("parallel", &S::parallel, "How many items at once").min(1).max(1000);
  fields.optional("until", &S::until, "It runs again until this holds");
  fields.optional("max_rounds", &S::max_rounds, "After which `until` fails").min(1).max(10'000);
  fields.optional("retries", &S::retries).max(100);
  fields.optional("retry_delay", &S::retry_delay, "1s by default; it doubles, up to 32 times that");
  fields.optional("timeout", &S::timeout, "For each try");
  fields.optional("on_failure", &S::on_failure).one_of({"fail", "skip"});
}

void Settings::describe(plugbay::Fields<Settings>& fields) {
  fields.required("steps", &Settings::steps).set("minProperties", 1).set("maxProperties", 10'000);
  fields.optional("output", &Settings::output, "A template. By default, the last step's result");
}

void Settings::check(plugbay::Mistakes& mistakes) const {
  const Graph graph(*this, mistakes);
}

Graph::Graph(const Settings& settings, plugbay::Mistakes& mistakes) {
  for (const auto& [name, step] : settings.steps) {
    places[name] = steps.size();
    steps.push_back({name, step});
  }
  for (std::size_t place = 0; place < steps.size(); ++place) {
    read(steps[place], mistakes);
    for (const std::size_t need : steps[place].needs) steps[need].followers.push_back(place);
  }
  if (settings.output) {
    noting(mistakes, {"output"},
           [&] { steps_among(names_in(output.emplace(*settings.output)), {"input"}); });
  }
  check_for_circles(mistakes);
}

std::set<std::size_t> Graph::steps_among(const std::set<std::string>& names,
                                         const std::set<std::string>& others) const {
  std::set<std::size_t> found;
  for (const std::string& name : names) {
    if (others.contains(name)) continue;
    if (!places.contains(name)) {
      common::refuse(common::quoted(name) + " is no step" +
                     (others.empty() ? "" : ", nor one of: " + common::joined(others, ", ")));
    }
    found.insert(places.at(name));
  }
  return found;
}

void Graph::read(Step& step, plugbay::Mistakes& mistakes) const {
  const StepSettings& given = step.settings;
  if (!can_name_a_step(step.name)) {
    mistakes.add({"steps", step.name},
                 "a step's name is a word that expressions do not use for anything else");
  }
  if (given.ask.empty() && !given.input)
    mistakes.add({"steps", step.name}, "it needs ask or input");
  std::set<std::string> locals{"input"};
  const auto depend = [&](const char* key, const auto& names) {
    noting(mistakes, {"steps", step.name, key},
           [&] { step.needs.merge(steps_among(names(), locals)); });
  };
  const auto read_condition = [&](const char* key, const std::string& text, auto& parsed) {
    if (!text.empty()) depend(key, [&] { return names_in(parsed.emplace(parse_condition(text))); });
  };
  depend("needs", [&] { return std::set(given.needs.begin(), given.needs.end()); });
  read_condition("if", given.condition, step.condition);
  read_condition("for_each", given.for_each, step.for_each);
  if (!given.for_each.empty()) locals.insert({"item", "index"});
  if (!given.until.empty()) locals.insert({"result", "round"});
  read_condition("until", given.until, step.until);
  if (given.input) depend("input", [&] { return names_in(step.input.emplace(*given.input)); });
}

void Graph::check_for_circles(plugbay::Mistakes& mistakes) const {
  std::vector<std::size_t> unmet;
  std::vector<std::size_t> ready;
  for (const Step& step : steps) {
    if (step.needs.empty()) ready.push_back(unmet.size());
    unmet.push_back(step.needs.size());
  }
  for (std::size_t next = 0; next < ready.size(); ++next) {
    for (const std::size_t follower : steps[ready[next]].followers) {
      if (--unmet[follower] == 0) ready.push_back(follower);
    }
  }
  if (ready.size() == steps.size()) return;
  // Each that is left waits for another that is left, so following them comes round.
  const auto is_left = [&unmet](std::size_t place) { return unmet[place] > 0; };
  std::size_t at = 0;
  while (!is_left(at)) ++at;
  std::vector<std::string> trail;
  for (std::vector<bool> seen(steps.size()); !seen[at];
       at = *std::ranges::find_if(steps[at].needs, is_left)) {
    seen[at] = true;
    trail.push_back(steps[at].name);
  }
  trail.erase(trail.begin(), std::ranges::find(trail, steps[at].name));
  trail.push_back(steps[at].name);
  mistakes.add({"steps", steps[at].name},
               "it waits for itself: " + common::joined(trail, " -> ") + "; `until` makes a loop");
}

}  // namespace workflow
