#pragma once

#include <plugbay/config.hpp>
#include <plugbay/protocols/memory.hpp>

namespace reasoning {

struct Settings {
  std::string strategy = "react";
  std::string instructions;
  std::size_t max_steps = 25;
  plugbay::Json answer_schema;
  std::optional<std::int64_t> max_tokens;
  std::optional<double> temperature;
  std::vector<std::string> needs;
  std::size_t history = 40;
  plugbay::Size history_size{64U << 10U};
  plugbay::Size result_size{32U << 10U};
  std::string space{plugbay::memory::default_namespace};
  std::size_t recall = 5;
  bool sources = false;
  std::vector<std::string> memory_tools{"search", "store"};
  std::size_t branches = 3;
  std::size_t depth = 2;
  std::size_t keep = 2;
  std::size_t attempts = 3;
  plugbay::Address critic;

  static void describe(plugbay::Fields<Settings>& fields) {
    using S = Settings;
    fields.optional("strategy", &S::strategy)
        .one_of({"react", "chain_of_thought", "tree_of_thought", "reflexion"});
    fields.optional("instructions", &S::instructions, "The system prompt");
    fields.optional("max_steps", &S::max_steps, "The most model calls for one question").min(1);
    fields.optional("schema", &S::answer_schema, "A JSON Schema for the answer")
        .set("type", "object");
    fields.optional("max_tokens", &S::max_tokens, "For each model call").min(1);
    fields.optional("temperature", &S::temperature).min(0);
    fields.optional("needs", &S::needs, "The tags that a router's model must have");
    fields.optional("history", &S::history, "The most earlier messages of a session to keep");
    fields.optional("history_size", &S::history_size, "And their most bytes; 64KiB by default");
    fields.optional("result_size", &S::result_size,
                    "Where a tool's result is cut; 32KiB by default");
    fields.optional("namespace", &S::space, "In its memory");
    fields.optional("recall", &S::recall, "How many items of memory to show the model").max(100);
    fields.optional("sources", &S::sources, "End the answer with where those items came from");
    fields.optional("memory_tools", &S::memory_tools, "By default, search and store")
        .set("items",
             plugbay::parse_json(R"({"enum": ["search", "store", "retrieve", "delete"]})"));
    fields.optional("branches", &S::branches, "Thoughts that follow each kept one").min(1).max(100);
    fields.optional("depth", &S::depth, "Levels of thoughts").min(1).max(100);
    fields.optional("keep", &S::keep, "Thoughts kept on each level").min(1).max(100);
    fields.optional("attempts", &S::attempts, "For reflexion").min(1);
    fields.optional("critic", &S::critic, "Judges each attempt, in place of the model");
  }

  void check(plugbay::Mistakes& mistakes) const {
    if (sources && !answer_schema.is_null())
      mistakes.add({"sources"}, "an answer that follows a schema has no place for them");
    if (strategy != "tree_of_thought") return;
    std::size_t steps = 1;
    for (std::size_t level = 0, kept = 1; level < depth; ++level) {
      steps += 2 * kept * branches;
      kept = std::min(keep, kept * branches);
    }
    if (steps > max_steps) {
      mistakes.add({"max_steps"}, "this tree takes " + std::to_string(steps) +
                                      " model calls, and the limit is " +
                                      std::to_string(max_steps));
    }
  }
};

}  // namespace reasoning
