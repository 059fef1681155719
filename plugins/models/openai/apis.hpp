// The three endpoints. Each gives the body of a request, and a reader for its answer.
#pragma once

#include "models/common/provider.hpp"

namespace models::openai {

// For a Query's `written`.
std::string chat_conversation(const model::Request& request);
JsonObject chat_body(const model::Request& request, bool streams, const char* limit_key);
// `unique` makes ids for the tool calls of a server that gives none.
std::unique_ptr<Reading> chat_reading(std::string unique);

JsonObject responses_body(const model::Request& request, bool streams);
std::unique_ptr<Reading> responses_reading();

std::unique_ptr<Reading> embeddings_reading(std::size_t count);

}  // namespace models::openai
