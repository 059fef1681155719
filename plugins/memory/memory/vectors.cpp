#include "memory/memory/vectors.hpp"

#include <cmath>
#include <numeric>

#include "common/text.hpp"

namespace store {
namespace {

using plugbay::model::Embeddings;

constexpr std::size_t batch_size = 64;
constexpr std::size_t spare_candidates = 50;
constexpr float largest_byte = 127;

double dot(std::span<const float> left, std::span<const float> right) {
  return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
}

std::vector<float> unit_of(std::vector<float> vector) {
  const double length = std::sqrt(dot(vector, vector));
  if (!std::isfinite(length))
    throw std::runtime_error("the model gave a vector that is not finite");
  for (float& number : vector) number = length > 0 ? static_cast<float>(number / length) : 0;
  return vector;
}

std::vector<float> floats_in(std::string_view blob) {
  std::vector<float> vector(blob.size() / sizeof(float));
  std::copy_n(blob.begin(), vector.size() * sizeof(float), reinterpret_cast<char*>(vector.data()));
  return vector;
}

// Returns what one step of the result stands for.
template <class Small>
float quantise(std::span<const float> vector, std::vector<Small>& onto) {
  float largest = std::numeric_limits<float>::min();
  for (const float number : vector) largest = std::max(largest, std::abs(number));
  for (const float number : vector)
    onto.push_back(static_cast<Small>(std::lrint(number / largest * largest_byte)));
  return largest / largest_byte;
}

}  // namespace

void Vectors::load() {
  Sqlite& sql = database_.sql;
  version_ = sql.number("PRAGMA data_version");
  dimensions_ =
      static_cast<std::size_t>(sql.number("SELECT value FROM facts WHERE key = 'dimensions'"));
  entries_.clear();
  numbers_.clear();
  for (Rows rows = sql.query("SELECT row, vector FROM vectors"); rows.next();)
    remember(rows.integer(0), floats_in(rows.bytes(1)));
}

void Vectors::remember(Row row, std::span<const float> unit) {
  if (unit.size() == dimensions_) entries_.push_back({row, quantise(unit, numbers_)});
}

void Vectors::require_same_model(const Embeddings& embeddings) {
  if (database_.sql.number("PRAGMA data_version") != version_) load();
  if (dimensions_ == 0) return;
  const std::string model = database_.sql.text("SELECT value FROM facts WHERE key = 'model'");
  const auto fits = [this](const std::vector<float>& vector) {
    return vector.size() == dimensions_;
  };
  if (model == embeddings.model && std::ranges::all_of(embeddings.vectors, fits)) return;
  common::refuse("its vectors were made by " + common::quoted(model) + ", and its model is now " +
                 common::quoted(embeddings.model) +
                 R"(; call its tool embed with {"again": true} to make them anew)");
}

void Vectors::put(std::span<const Row> rows, const Embeddings& embeddings) {
  Sqlite& sql = database_.sql;
  require_same_model(embeddings);
  if (dimensions_ == 0) {
    dimensions_ = embeddings.vectors.front().size();
    sql.run("REPLACE INTO facts VALUES('model', ?), ('dimensions', ?)", embeddings.model,
            dimensions_);
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (sql.number("DELETE FROM unembedded WHERE row = ? RETURNING 1", rows[i]) == 0) continue;
    const std::vector<float> unit = unit_of(embeddings.vectors.at(i));
    sql.run("REPLACE INTO vectors VALUES(?, ?)", rows[i], unit);
    remember(rows[i], unit);
  }
}

void Vectors::forget_all() {
  database_.sql.transact([this] {
    database_.sql.script(
        "INSERT OR IGNORE INTO unembedded SELECT row FROM vectors; DELETE FROM vectors; "
        "DELETE FROM facts WHERE key IN ('model', 'dimensions')");
  });
  load();
}

// Each hit's row is its place among the entries.
Hits Vectors::scan(Space space, std::span<const float> unit, std::size_t limit) const {
  std::vector<std::int16_t> query;
  quantise(unit, query);
  Hits hits;
  for (std::size_t place = 0; place < entries_.size(); ++place) {
    const Entry& entry = entries_[place];
    if (entry.row <= space.first || entry.row > space.last) continue;
    const std::int8_t* const numbers = &numbers_[place * dimensions_];
    std::int32_t sum = 0;
    for (std::size_t i = 0; i < query.size(); ++i) sum += query[i] * std::int16_t{numbers[i]};
    hits.push_back({static_cast<Row>(place), static_cast<double>(sum) * entry.scale});
  }
  keep_best(hits, limit);
  return hits;
}

Hits Vectors::search(Space space, const Embeddings& query, std::size_t limit) {
  require_same_model(query);
  const std::vector<float> unit = unit_of(query.vectors.front());
  // Rows that were deleted are noticed only here, and may have crowded others out.
  for (std::size_t wanted = limit + spare_candidates;; wanted *= 4) {
    const Hits candidates = scan(space, unit, wanted);
    std::map<Row, double> scores;
    for (const Hit& candidate : candidates) {
      Entry& entry = entries_[static_cast<std::size_t>(candidate.row)];
      const std::vector<float> exact =
          floats_in(database_.sql.text("SELECT vector FROM vectors WHERE row = ?", entry.row));
      if (exact.size() != unit.size()) entry.row = 0;
      if (entry.row != 0) scores[entry.row] = dot(unit, exact);
    }
    if (scores.size() < limit + spare_candidates / 2 && candidates.size() == wanted) continue;
    Hits hits;
    for (const auto& [row, score] : scores) hits.push_back({row, score});
    keep_best(hits, limit);
    return hits;
  }
}

std::vector<Row> Vectors::batch(const std::string& task, std::size_t number, Space space) {
  Sqlite& sql = database_.sql;
  if (sql.number("SELECT count(*) FROM batches WHERE task = ? AND number = ?", task, number) == 0) {
    sql.run(
        "INSERT INTO batches SELECT ?, ?, row, 0 FROM unembedded WHERE row BETWEEN ? AND ? LIMIT ?",
        task, number, space.first, space.last, batch_size);
  }
  std::vector<Row> rows;
  for (Rows found =
           sql.query("SELECT row FROM batches WHERE task = ? AND number = ?", task, number);
       found.next();)
    rows.push_back(found.integer(0));
  return rows;
}

// Its own stay until the next task's end, since it has yet to reply.
void Vectors::end_batches(const std::string& task) {
  database_.sql.transact([&] {
    database_.sql.run("DELETE FROM batches WHERE is_over AND task != ?", task);
    database_.sql.run("UPDATE batches SET is_over = 1 WHERE task = ?", task);
  });
}

}  // namespace store
