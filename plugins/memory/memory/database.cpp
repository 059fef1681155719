#include "memory/memory/database.hpp"

#include <filesystem>
#include <fstream>

#include "memory/memory/terms.hpp"

namespace store {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t application_id = 0x50424D45;  // "PBME"
constexpr int bits_of_a_space = 32;

// Each takes the schema from one version to the next. A released one is never edited.
constexpr std::array migrations{R"(
  CREATE TABLE spaces(number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, made INTEGER NOT NULL);
  CREATE TABLE items(row INTEGER PRIMARY KEY, space TEXT NOT NULL, id TEXT NOT NULL,
                     source TEXT NOT NULL, metadata TEXT NOT NULL, text TEXT NOT NULL,
                     UNIQUE(space, id));
  CREATE INDEX items_by_source ON items(space, source);
  CREATE VIRTUAL TABLE terms USING fts5(
    text, tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M* Co So'");
  CREATE TABLE vectors(row INTEGER PRIMARY KEY, vector BLOB NOT NULL);
  CREATE TABLE unembedded(row INTEGER PRIMARY KEY);
  CREATE TABLE batches(task TEXT, number INTEGER, row INTEGER, is_over INTEGER NOT NULL,
                       PRIMARY KEY(task, number, row)) WITHOUT ROWID;
  CREATE TABLE documents(space TEXT, source TEXT, digest TEXT NOT NULL, PRIMARY KEY(space, source));
  CREATE TABLE facts(key TEXT PRIMARY KEY, value NOT NULL);
)"};

// SQLite would let everyone read it.
std::string made_private(const std::string& file) {
  if (fs::exists(file)) return file;
  fs::create_directories(fs::path(file).parent_path());
  if (!std::ofstream(file, std::ios::app)) throw std::runtime_error("it cannot be made");
  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  return file;
}

}  // namespace

Database::Database(const std::string& file) : sql(made_private(file)) {
  sql.transact([this] {
    const std::int64_t version = sql.number("PRAGMA user_version");
    const bool is_new = sql.number("SELECT count(*) FROM sqlite_schema") == 0;
    if (!is_new && sql.number("PRAGMA application_id") != application_id)
      throw std::runtime_error("it is another program's database");
    if (version > std::ssize(migrations)) {
      throw std::runtime_error("it has schema version " + std::to_string(version) +
                               ", and this Plugbay reads up to " +
                               std::to_string(migrations.size()));
    }
    for (auto step = static_cast<std::size_t>(is_new ? 0 : version); step < migrations.size();
         ++step) {
      sql.script(migrations.at(step));
      sql.script("PRAGMA user_version = " + std::to_string(step + 1) +
                 "; PRAGMA application_id = " + std::to_string(application_id));
    }
  });
  sql.script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -16000");
}

Space Database::space(const std::string& name) {
  const Row first = sql.number("SELECT number FROM spaces WHERE name = ?", name) << bits_of_a_space;
  return {first, first + (Row{1} << bits_of_a_space) - 1};
}

std::optional<Item> Database::find(const std::string& space, const std::string& id) {
  const Row row = sql.number("SELECT row FROM items WHERE space = ? AND id = ?", space, id);
  return row == 0 ? std::nullopt : std::optional(at(row));
}

Item Database::at(Row row) {
  Rows found = sql.query("SELECT text, id, source, metadata FROM items WHERE row = ?", row);
  if (!found.next()) return {};
  return {std::string(found.bytes(0)), std::string(found.bytes(1)), std::string(found.bytes(2)),
          plugbay::parse_json(found.bytes(3))};
}

plugbay::JsonObject Database::stats(const std::optional<std::string>& name) {
  const Space rows = name ? space(*name) : Space{0, INT64_MAX};
  plugbay::JsonObject spaces;
  std::int64_t items = 0;
  for (Rows each = sql.query("SELECT space, count(*) FROM items GROUP BY space"); each.next();) {
    if (name && each.bytes(0) != *name) continue;
    spaces[each.bytes(0)] = each.integer(1);
    items += each.integer(1);
  }
  return {
      {"items", items},
      {"embedded", items - sql.number("SELECT count(*) FROM unembedded WHERE row BETWEEN ? AND ?",
                                      rows.first, rows.last)},
      {"namespaces", spaces},
      {"bytes", sql.number("PRAGMA page_count") * sql.number("PRAGMA page_size")}};
}

Row Database::put(const std::string& name, const Item& item) {
  remove(name, item.id);
  sql.run("INSERT INTO spaces(name, made) VALUES(?, 1) ON CONFLICT DO UPDATE SET made = made + 1",
          name);
  const Row row = space(name).first + sql.number("SELECT made FROM spaces WHERE name = ?", name);
  sql.run("INSERT INTO items VALUES(?, ?, ?, ?, ?, ?)", row, name, item.id, item.source,
          plugbay::to_text(item.metadata), item.text);
  sql.run("INSERT INTO terms(rowid, text) VALUES(?, ?)", row, terms_to_index(item.text));
  sql.run("INSERT INTO unembedded VALUES(?)", row);
  return row;
}

std::int64_t Database::remove(const std::string& space, const std::string& id) {
  return remove_rows(sql.query("SELECT row FROM items WHERE space = ? AND id = ?", space, id));
}

std::int64_t Database::remove_source(const std::string& space, const std::string& source) {
  sql.run("DELETE FROM documents WHERE space = ? AND source = ?", space, source);
  return remove_rows(
      sql.query("SELECT row FROM items WHERE space = ? AND source = ?", space, source));
}

std::int64_t Database::remove_rows(Rows found) {
  std::vector<Row> rows;
  while (found.next()) rows.push_back(found.integer(0));
  for (const Row row : rows) {
    for (const char* statement :
         {"DELETE FROM items WHERE row = ?", "DELETE FROM terms WHERE rowid = ?",
          "DELETE FROM vectors WHERE row = ?", "DELETE FROM unembedded WHERE row = ?"})
      sql.run(statement, row);
  }
  return std::ssize(rows);
}

}  // namespace store
