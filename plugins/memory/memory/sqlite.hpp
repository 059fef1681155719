// Just enough of a wrapper that failures throw and statements are prepared once.
#pragma once

#include <sqlite3.h>

#include <concepts>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace store {

class Rows {
 public:
  explicit Rows(sqlite3_stmt* statement) : statement_(statement) {}

  bool next() {
    const int code = sqlite3_step(statement_.get());
    if (code == SQLITE_ROW || code == SQLITE_DONE) return code == SQLITE_ROW;
    throw std::runtime_error(sqlite3_errmsg(sqlite3_db_handle(statement_.get())));
  }
  std::int64_t integer(int column) const { return sqlite3_column_int64(statement_.get(), column); }
  double real(int column) const { return sqlite3_column_double(statement_.get(), column); }
  // Until the next row.
  std::string_view bytes(int column) const {
    const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
    return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
  }

 private:
  struct Reset {
    void operator()(sqlite3_stmt* statement) const { sqlite3_reset(statement); }
  };
  std::unique_ptr<sqlite3_stmt, Reset> statement_;
};

class Sqlite {
 public:
  explicit Sqlite(const std::string& file) {
    sqlite3* opened = nullptr;
    const int code = sqlite3_open_v2(file.c_str(), &opened, SQLITE_OPEN_READWRITE, nullptr);
    handle_.reset(opened);
    check(code);
    sqlite3_busy_timeout(opened, 30'000);
  }

  void script(const std::string& sql) {
    check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
  }

  // The text must be a literal, and one statement can serve one loop at a time.
  Rows query(const char* sql, const auto&... values) {
    Statement& statement = statements_[sql];
    if (!statement) {
      sqlite3_stmt* prepared = nullptr;
      check(sqlite3_prepare_v2(handle_.get(), sql, -1, &prepared, nullptr));
      statement.reset(prepared);
    }
    [[maybe_unused]] int place = 0;
    (check(bind(statement.get(), ++place, values)), ...);
    return Rows(statement.get());
  }
  void run(const char* sql, const auto&... values) { query(sql, values...).next(); }
  // The first column of the first row, or zero.
  std::int64_t number(const char* sql, const auto&... values) {
    Rows rows = query(sql, values...);
    return rows.next() ? rows.integer(0) : 0;
  }
  std::string text(const char* sql, const auto&... values) {
    Rows rows = query(sql, values...);
    return std::string(rows.next() ? rows.bytes(0) : "");
  }

  void transact(const auto& body) {
    script("BEGIN IMMEDIATE");
    try {
      body();
      script("COMMIT");
    } catch (...) {
      sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
      throw;
    }
  }

 private:
  struct Close {
    void operator()(sqlite3* handle) const { sqlite3_close_v2(handle); }
    void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
  };
  using Statement = std::unique_ptr<sqlite3_stmt, Close>;

  static int bind(sqlite3_stmt* statement, int place, std::integral auto value) {
    return sqlite3_bind_int64(statement, place, static_cast<std::int64_t>(value));
  }
  static int bind(sqlite3_stmt* statement, int place, std::string_view value) {
    return sqlite3_bind_text64(statement, place, value.empty() ? "" : value.data(), value.size(),
                               SQLITE_TRANSIENT, SQLITE_UTF8);
  }
  static int bind(sqlite3_stmt* statement, int place, std::span<const float> value) {
    return sqlite3_bind_blob64(statement, place, value.data(), value.size_bytes(),
                               SQLITE_TRANSIENT);
  }
  void check(int code) const {
    if (code != SQLITE_OK) throw std::runtime_error(sqlite3_errmsg(handle_.get()));
  }

  std::unique_ptr<sqlite3, Close> handle_;
  std::map<const char*, Statement> statements_;
};

}  // namespace store
