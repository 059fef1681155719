#include <plugbay/config.hpp>
#include <plugbay/protocols/model.hpp>
#include <set>

#include "common/text.hpp"

namespace {

namespace model = plugbay::model;
using plugbay::Json;

constexpr std::string_view placeholder = "{{input}}";
constexpr std::size_t dimensions = 256;

struct ScriptedCall {
  std::string name;
  Json arguments = plugbay::JsonObject();

  static void describe(plugbay::Fields<ScriptedCall>& fields) {
    fields.required("name", &ScriptedCall::name);
    fields.optional("arguments", &ScriptedCall::arguments);
  }
};

struct Rule {
  std::string contains;
  std::string instructions;
  std::string role;
  Json text;
  std::vector<ScriptedCall> tool_calls;
  std::string error;
  bool once = false;

  static void describe(plugbay::Fields<Rule>& fields) {
    fields.optional("contains", &Rule::contains, "What the last message must contain");
    fields.optional("instructions", &Rule::instructions, "What the system message must contain");
    fields.optional("role", &Rule::role, "Whose the last message must be").one_of({"user", "tool"});
    fields.optional("text", &Rule::text, "The answer; {{input}} stands for the last message");
    fields.optional("tool_calls", &Rule::tool_calls);
    fields.optional("error", &Rule::error, "Fail, with this reason");
    fields.optional("once", &Rule::once, "It is used up");
  }

  bool fits(const std::vector<model::Turn>& messages) const {
    const bool is_instructed = messages.front().role == "system" &&
                               messages.front().content.find(instructions) != std::string::npos;
    return messages.back().content.find(contains) != std::string::npos &&
           (role.empty() || role == messages.back().role) &&
           (instructions.empty() || is_instructed);
  }
};

struct Settings {
  std::vector<Rule> replies;

  static void describe(plugbay::Fields<Settings>& fields) {
    fields.optional("replies", &Settings::replies, "The first that fits is used");
  }

  void check(plugbay::Mistakes& mistakes) const {
    for (std::size_t i = 0; i < replies.size(); ++i) {
      const Rule& rule = replies[i];
      if ((rule.text.is_null() && rule.tool_calls.empty()) == rule.error.empty())
        mistakes.add({"replies", std::to_string(i)},
                     "it needs text or tool_calls, or else an error");
    }
  }
};

// Each with the spaces after it.
std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (; !text.empty(); text.remove_prefix(words.back().size()))
    words.push_back(text.substr(0, text.find_first_not_of(" \n", text.find_first_of(" \n"))));
  return words;
}

std::string text_of(const Json& value) {
  return value.is_string() || value.is_null() ? std::string(plugbay::text_of(value))
                                              : plugbay::to_text(value);
}

// Texts are alike as far as they share words.
model::Embeddings embed(const std::vector<std::string>& texts) {
  model::Embeddings result{.model = "scripted"};
  for (const std::string& text : texts) {
    std::vector<float>& vector = result.vectors.emplace_back(dimensions);
    for (const std::string_view word : words_of(text)) {
      std::uint32_t hash = 0;
      for (const unsigned char c : common::lower(common::trimmed(word, " \n.,;:!?")))
        hash = (hash + c) * 2654435761U;
      ++vector[(hash >> 16U) % dimensions];
      ++result.usage.input_tokens;
    }
  }
  return result;
}

class Scripted {
 public:
  static constexpr auto metadata = R"({
    "description": "A model that answers by the rules in its config, for tests.",
    "role": "model", "protocols": ["model/1"], "metered": true,
    "ports": {"inputs": ["embed"], "outputs": ["out"]},
    "capabilities": {"streaming": true, "tool_calling": true}})";

  plugbay::Config<Settings> config;

  void on_message(plugbay::Context& ctx, const plugbay::Message& message) {
    if (message.port() == model::embed_port)
      return model::answer(ctx, message, embed(model::texts_to_embed(message)));
    const model::Call call(message);
    const model::Response response = respond(call.request.messages);
    const std::string& content = response.message.content;
    if (message.wants_stream()) {
      for (const std::string_view word : words_of(content)) ctx.reply_part(message, word);
    }
    model::answer(ctx, message, call.is_plain, response,
                  message.wants_stream() ? content.size() : 0);
  }

  std::string save() const {
    return plugbay::to_text(plugbay::JsonArray(used_.begin(), used_.end()));
  }
  void restore(std::string_view state) {
    const Json saved = plugbay::parse_json(state);
    for (const Json& place : saved.as_array()) used_.insert(place.to_number<std::size_t>());
  }

 private:
  const Rule& rule_for(const std::vector<model::Turn>& messages) {
    for (std::size_t place = 0; place < config.replies.size(); ++place) {
      const Rule& rule = config.replies[place];
      if (rule.fits(messages) && (!rule.once || used_.insert(place).second)) return rule;
    }
    common::refuse("no reply of the script fits " + common::quoted(messages.back().content));
  }

  model::Response respond(const std::vector<model::Turn>& messages) {
    const Rule& rule = rule_for(messages);
    if (!rule.error.empty()) throw std::runtime_error(rule.error);
    model::Response response{.model = "scripted"};
    std::string& content = response.message.content = text_of(rule.text);
    if (const std::size_t at = content.find(placeholder); at != std::string::npos)
      content.replace(at, placeholder.size(), messages.back().content);
    for (const ScriptedCall& call : rule.tool_calls) {
      const std::string id = "call_" + std::to_string(messages.size()) + "_" +
                             std::to_string(response.message.tool_calls.size());
      response.message.tool_calls.push_back({id, call.name, text_of(call.arguments)});
      response.finish = "tool_calls";
    }
    for (const model::Turn& turn : messages)
      response.usage.input_tokens += std::ssize(words_of(turn.content));
    response.usage.output_tokens = std::ssize(words_of(content));
    return response;
  }

  std::set<std::size_t> used_;
};

}  // namespace

PLUGBAY_AGENT(Scripted, "scripted", "1.0.0")
