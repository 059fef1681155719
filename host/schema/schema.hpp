// Checks JSON against a JSON Schema. docs/sdk.md lists the keywords, and why no library does this.
#pragma once

#include <memory>
#include <plugbay/json.hpp>
#include <string>
#include <vector>

namespace plugbay::schema {

// It never quotes a value, which may be a secret.
struct Violation {
  std::vector<std::string> path;  // keys and indexes down to the place
  std::string problem;            // such as "must be a string"

  // `whole` names the root, as in "the arguments".
  std::string text(std::string_view whole) const;
};

class Patterns;

using Facets = std::vector<const JsonObject*>;

class Schema {
 public:
  // Throws if it is malformed, or needs a keyword that would go unchecked.
  explicit Schema(Json document = true);

  const Json& root() const { return *document_; }
  // The first few things that are wrong with it.
  std::vector<Violation> check(const Json& value) const;

  // Every schema that may apply where `schema` does: itself, what it refers to, its alternatives.
  Facets facets(const Json& schema) const;
  Facets member_facets(const Facets& of_object, std::string_view key) const;
  Facets item_facets(const Facets& of_array) const;

 private:
  std::shared_ptr<const Json> document_;
  std::shared_ptr<const Patterns> patterns_;
};

}  // namespace plugbay::schema
