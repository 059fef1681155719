#include "memory/memory/search.hpp"

#include "common/text.hpp"
#include "memory/memory/terms.hpp"

namespace store {
namespace {

// Scoring costs a few microseconds a match, so the commonest terms, which say least, are left out.
constexpr std::int64_t most_matches = 5000;
constexpr std::size_t most_terms = 64;
constexpr double rank_offset = 60;

// Of the newest matches, if there are too many.
Hits matches_of(Database& database, Space space, const std::string& expression) {
  Hits hits;
  for (Rows rows = database.sql.query(
           "SELECT rowid, bm25(terms) FROM terms WHERE terms MATCH ? AND rowid BETWEEN ? AND ? "
           "ORDER BY rowid DESC LIMIT ?",
           expression, space.first, space.last, most_matches);
       rows.next();)
    hits.push_back({rows.integer(0), -rows.real(1)});
  return hits;
}

}  // namespace

void keep_best(Hits& hits, std::size_t limit) {
  const auto end = hits.begin() + static_cast<std::ptrdiff_t>(std::min(limit, hits.size()));
  std::partial_sort(hits.begin(), end, hits.end(), [](const Hit& left, const Hit& right) {
    return std::tie(left.score, left.row) > std::tie(right.score, right.row);
  });
  hits.erase(end, hits.end());
}

Hits search_text(Database& database, Space space, std::string_view query, std::size_t limit) {
  std::multimap<std::int64_t, std::string> by_count;
  for (std::string& term : terms_to_seek(query)) {
    const std::int64_t count = database.sql.number(
        "SELECT count(*) FROM (SELECT 1 FROM terms WHERE terms MATCH ? AND rowid BETWEEN ? AND ? "
        "LIMIT ?)",
        term, space.first, space.last, most_matches);
    if (count > 0) by_count.emplace(count, std::move(term));
  }
  if (by_count.empty()) return {};
  const bool are_all_common = by_count.begin()->first == most_matches;
  std::vector<std::string_view> chosen;
  std::int64_t matches = 0;
  for (const auto& [count, term] : by_count) {
    matches += count;
    if (are_all_common ? chosen.size() == 3 : matches > most_matches || chosen.size() == most_terms)
      break;
    chosen.emplace_back(term);
  }
  Hits hits;
  if (are_all_common) hits = matches_of(database, space, common::joined(chosen, " AND "));
  if (hits.empty()) hits = matches_of(database, space, common::joined(chosen, " OR "));
  keep_best(hits, limit);
  return hits;
}

Hits fused(const Hits& first, const Hits& second, std::size_t limit) {
  std::map<Row, double> scores;
  for (const Hits* hits : {&first, &second}) {
    double rank = rank_offset;
    for (const Hit& hit : *hits) scores[hit.row] += 1 / ++rank;
  }
  Hits all;
  for (const auto& [row, score] : scores) all.push_back({row, score});
  keep_best(all, limit);
  return all;
}

}  // namespace store
