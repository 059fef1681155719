// The items' embeddings. A copy with a byte for each number is scanned, and the best of that are
// scored again from the file.
#pragma once

#include <plugbay/protocols/model.hpp>

#include "memory/memory/search.hpp"

namespace store {

class Vectors {
 public:
  explicit Vectors(Database& database) : database_(database) { load(); }

  // Within a transaction. A row that has gone meanwhile is passed over.
  void put(std::span<const Row> rows, const plugbay::model::Embeddings& embeddings);
  // By cosine.
  Hits search(Space space, const plugbay::model::Embeddings& query, std::size_t limit);
  void forget_all();

  // The next rows to embed. A task that is fed again after a crash is given its old replies, so it
  // gets the same rows for each number as before.
  std::vector<Row> batch(const std::string& task, std::size_t number, Space space);
  void end_batches(const std::string& task);

 private:
  struct Entry {
    Row row;  // zero once it is known to have gone
    float scale;
  };

  void load();
  void remember(Row row, std::span<const float> unit);
  void require_same_model(const plugbay::model::Embeddings& embeddings);
  Hits scan(Space space, std::span<const float> unit, std::size_t limit) const;

  Database& database_;
  std::int64_t version_ = 0;  // of the file, which another process may change
  std::size_t dimensions_ = 0;
  std::vector<Entry> entries_;
  std::vector<std::int8_t> numbers_;
};

}  // namespace store
