#pragma once

#include <plugbay/context.hpp>

#include "memory/memory/database.hpp"

namespace store {

struct Ingestion {
  std::string root;
  std::string path;
  std::string space;
  std::vector<std::string> extensions;
  std::size_t passage_size;
};

// Brings a namespace in line with a folder or a file, and says what that took.
plugbay::JsonObject ingest(const plugbay::Context& ctx, Database& database, const Ingestion& job);

}  // namespace store
