// The items, and the file that holds them. docs/memory.md describes the schema.
#pragma once

#include <plugbay/protocols/memory.hpp>

#include "memory/memory/sqlite.hpp"

namespace store {

using plugbay::memory::Item;

// Its namespace's number, and then its own in the low 32 bits. It is never used again.
using Row = std::int64_t;

// The rows of one namespace.
struct Space {
  Row first;
  Row last;
};

class Database {
 public:
  // Makes the file if need be. Throws if it is another program's, or a later version's.
  explicit Database(const std::string& file);

  // It holds nothing if there is no such namespace.
  Space space(const std::string& name);
  std::optional<Item> find(const std::string& space, const std::string& id);
  Item at(Row row);
  plugbay::JsonObject stats(const std::optional<std::string>& name);

  // These three only within a transaction. `put` replaces an item of the same id.
  Row put(const std::string& name, const Item& item);
  std::int64_t remove(const std::string& space, const std::string& id);
  std::int64_t remove_source(const std::string& space, const std::string& source);

  Sqlite sql;

 private:
  std::int64_t remove_rows(Rows found);
};

}  // namespace store
