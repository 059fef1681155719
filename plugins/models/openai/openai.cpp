#include "models/openai/apis.hpp"

namespace models::openai {

struct OwnSettings : Settings {
  OwnSettings() { base_url = "https://api.openai.com/v1"; }

  std::optional<std::string> api;

  static void describe(plugbay::Fields<OwnSettings>& fields) {
    Settings::describe(fields);
    fields.optional("api", &OwnSettings::api, "By default, responses at OpenAI and chat elsewhere")
        .one_of({"chat", "responses"});
  }
};

class Agent : public Provider {
 public:
  plugbay::Config<OwnSettings> config;

  static std::string metadata() {
    return metadata_of("A model behind OpenAI's API, or one like it: Ollama, llama.cpp, vLLM.",
                       true);
  }

  void on_init(plugbay::Context&) {
    is_openai_ = http::Url(config.base_url).host == "api.openai.com";
  }

  void on_message(plugbay::Context& ctx, const plugbay::Message& message) {
    if (message.port() == model::embed_port) {
      const std::vector<std::string> texts = model::texts_to_embed(message);
      JsonObject body{{"encoding_format", "float"}};
      body["input"] = JsonArray(texts.begin(), texts.end());
      return submit(ctx, message, config,
                    query("/embeddings", std::move(body), embeddings_reading(texts.size())), false);
    }
    const model::Call call = call_in(message, config);
    submit(ctx, message, config, chat_query(call.request, message), call.is_plain);
  }

 private:
  Query chat_query(const model::Request& request, const plugbay::Message& message) const {
    // OpenAI's recent models take tools only there, and most other servers lack it.
    if (config.api.value_or(is_openai_ ? "responses" : "chat") == "responses")
      return query("/responses", responses_body(request, streams(message)), responses_reading());
    // Ollama reads only the older name, which OpenAI's reasoning models refuse.
    const char* const limit_key = is_openai_ ? "max_completion_tokens" : "max_tokens";
    Query chat = query("/chat/completions", chat_body(request, streams(message), limit_key),
                       chat_reading(std::to_string(message.id().low)));
    chat.written = chat_conversation(request);
    return chat;
  }

  Query query(const char* path, JsonObject body, std::unique_ptr<Reading> reading) const {
    body["model"] = config.model;
    Query made{config.root() + path, {}, std::move(body), std::move(reading)};
    if (!config.key().empty()) made.headers.push_back("Authorization: Bearer " + config.key());
    return made;
  }

  bool is_openai_ = false;
};

}  // namespace models::openai

PLUGBAY_AGENT(models::openai::Agent, "openai", "1.0.0")
