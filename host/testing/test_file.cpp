#include "testing/test_file.hpp"

#include <fmt/format.h>

#include "text/json_syntax.hpp"
#include "text/text.hpp"

namespace plugbay::testing {
namespace {

using manifest::Problems;
using manifest::Value;

auto text_into(std::optional<std::string>& target) {
  return [&target](const Value& value) {
    if (const auto word = value.word()) target = word->text;
  };
}

auto payload_into(Pattern& pattern, Problems& problems) {
  return [&pattern, &problems](const Value& value) {
    manifest::Send parsed;
    manifest::read_payload(value, parsed, problems);
    pattern.payload = parsed.payload;
    pattern.payload_is_json = parsed.content == Content::json;
  };
}

Pattern read_pattern(const Value& value, Problems& problems) {
  Pattern pattern;
  const auto read_kind = [&pattern](const Value& kind) {
    const std::vector<std::string> kinds{"task", "result", "error", "control",
                                         std::string(dead_letter_kind)};
    if (const auto index = kind.choice(kinds)) pattern.kind = kinds[*index];
  };
  value.read_keys("an expectation", {{"from", text_into(pattern.from)},
                                     {"to", text_into(pattern.to)},
                                     {"kind", read_kind},
                                     {"type", text_into(pattern.name)},
                                     {"event", text_into(pattern.name)},
                                     {"payload", payload_into(pattern, problems)},
                                     {"contains", text_into(pattern.contains)}});
  if (value.node().kind == manifest::Node::Kind::null ||
      (value.node().kind == manifest::Node::Kind::map && value.node().entries.empty())) {
    value.complain("say what to look for, as in {to: print, payload: HELLO}");
  }
  return pattern;
}

Rule read_rule(const Value& value, Problems& problems) {
  Rule rule;
  bool has_reply = false;
  const auto read_reply = [&](const Value& reply) {
    has_reply = true;
    manifest::read_payload(reply, rule.reply, problems);
  };
  const std::size_t earlier = problems.count();
  value.read_keys("a stand-in's rule",
                  {
                      {"when", payload_into(rule.when, problems)},
                      {"contains", text_into(rule.when.contains)},
                      {"reply", read_reply},
                      {"error", text_into(rule.error)},
                      {"once", [&](const Value& once) { rule.once = once.flag().value_or(false); }},
                  });
  if (problems.count() == earlier && has_reply == rule.error.has_value())
    value.complain("a rule needs either a reply or an error");
  return rule;
}

void read_step(const Value& value, Test& test, Problems& problems) {
  const auto post = [&](bool is_request) {
    return [&test, &problems, is_request](const Value& message) {
      if (auto send = manifest::read_send(message, problems))
        test.steps.push_back({message.where(), Post{std::move(*send), is_request}});
    };
  };
  const auto expect = [&](bool is_absent) {
    return [&test, &problems, is_absent](const Value& pattern) {
      test.steps.push_back({pattern.where(), Expect{read_pattern(pattern, problems), is_absent}});
    };
  };
  const auto advance = [&](const Value& time) {
    Step& step = test.steps.emplace_back();
    step.where = time.where();
    step.action.emplace<Advance>().time = time.duration().value_or(Duration());
  };
  const auto decide = [&test](bool approves) {
    return [&test, approves](const Value& agent) {
      Step& step = test.steps.emplace_back();
      step.where = agent.where();
      step.action.emplace<Decide>() = {agent.word().value_or(manifest::Word()).text, approves};
    };
  };
  if (value.node().entries.size() > 1)
    value.complain("a step does one thing; begin each with a \"- \"");
  value.read_keys("a step", {{"send", post(false)},
                             {"ask", post(true)},
                             {"advance", advance},
                             {"approve", decide(true)},
                             {"deny", decide(false)},
                             {"expect", expect(false)},
                             {"expect_no", expect(true)}});
}

Test read_test(const Value& value, Problems& problems) {
  Test test{.name = fmt::format("line {}", value.where().line),
            .where = value.where(),
            .stand_ins = {},
            .other_plugins = {},
            .steps = {}};
  const auto read_stand_in = [&](const Value& agent) {
    const auto is_plugin = [](const manifest::Entry& key) {
      return text::lower(key.key) == "plugin";
    };
    if (std::ranges::any_of(agent.node().entries, is_plugin))
      return test.other_plugins.push_back(manifest::read_agent(agent, kernel::Kind::agent));
    std::vector<Rule>& rules = test.stand_ins[agent.key()];
    agent.each_item([&](const Value& rule) { rules.push_back(read_rule(rule, problems)); });
  };
  const std::size_t earlier = problems.count();
  value.read_keys(
      "a test",
      {
          {"name",
           [&](const Value& name) { test.name = name.word().value_or(manifest::Word()).text; }},
          {"stand_ins", [&](const Value& agents) { agents.each_entry(read_stand_in); }},
          {"steps",
           [&](const Value& steps) {
             steps.each_item([&](const Value& step) { read_step(step, test, problems); });
           }},
      });
  const auto expects = [](const Step& step) { return std::holds_alternative<Expect>(step.action); };
  if (problems.count() == earlier && std::ranges::none_of(test.steps, expects))
    value.complain("this test expects nothing");
  return test;
}

}  // namespace

bool Pattern::fits_payload(std::string_view text) const {
  if (contains && text.find(*contains) == std::string_view::npos) return false;
  if (!payload || *payload == text) return true;
  return payload_is_json && text::json_syntax_error(text).empty() &&
         parse_json(text) == parse_json(*payload);
}

std::string Pattern::text() const {
  std::string words = kind.value_or("message");
  if (name) words += " named " + text::quoted(*name);
  if (from) words += " from " + *from;
  if (to) words += " to " + *to;
  if (payload) words += " with the payload " + text::quoted(*payload);
  if (contains) words += " that contains " + text::quoted(*contains);
  return words;
}

TestFile read_test_file(const std::filesystem::path& path) {
  Problems problems(path.string());
  TestFile file{path, {}, {}};
  const manifest::NodePtr root = manifest::read_document(path, "test file", problems);
  const manifest::Entry whole{"the test file", std::max(root->where, {1, 1}), root};
  Value(whole, problems)
      .read_keys(whole.key, {
                                {"manifest",
                                 [&](const Value& name) {
                                   file.manifest = path.parent_path() /
                                                   name.word().value_or(manifest::Word()).text;
                                 }},
                                {"tests",
                                 [&](const Value& tests) {
                                   tests.each_item([&](const Value& test) {
                                     file.tests.push_back(read_test(test, problems));
                                   });
                                 }},
                            });
  if (file.tests.empty()) problems.add(whole.where, "there are no tests under a \"tests\" key");
  problems.throw_if_any();
  return file;
}

}  // namespace plugbay::testing
