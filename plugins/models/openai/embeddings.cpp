#include "models/openai/apis.hpp"

namespace models::openai {
namespace {

class EmbeddingsReading final : public Reading {
 public:
  explicit EmbeddingsReading(std::size_t count) { embeddings.emplace().vectors.resize(count); }

  void take_whole(const Json& body) override {
    std::vector<std::vector<float>>& vectors = embeddings->vectors;
    std::size_t place = 0;
    for (const Json& each : plugbay::items_at(body, "data")) {
      if (plugbay::json_at(each, "index").is_number())
        place = static_cast<std::size_t>(plugbay::integer_at(each, "index"));
      if (place >= vectors.size()) continue;
      for (const Json& number : plugbay::items_at(each, "embedding"))
        vectors[place].push_back(static_cast<float>(number.to_number<double>()));
      ++place;
    }
    embeddings->model = plugbay::text_at(body, "model");
    embeddings->usage.input_tokens =
        plugbay::integer_at(plugbay::json_at(body, "usage"), "prompt_tokens");
  }
  void take_event(const Json&) override {}

  void finish() override {
    for (const std::vector<float>& vector : embeddings->vectors) {
      if (vector.empty() || vector.size() != embeddings->vectors.front().size())
        throw plugbay::Error(plugbay::Status::failed,
                             "the model's server did not give one vector for each text");
    }
  }
};

}  // namespace

std::unique_ptr<Reading> embeddings_reading(std::size_t count) {
  return std::make_unique<EmbeddingsReading>(count);
}

}  // namespace models::openai
