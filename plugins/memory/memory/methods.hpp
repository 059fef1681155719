// The arguments of each method, which is a tool.
#pragma once

#include <plugbay/fields.hpp>
#include <plugbay/protocols/memory.hpp>

namespace store {

struct InNamespace {
  std::string space{plugbay::memory::default_namespace};

  template <class Own>
  static void describe(plugbay::Fields<Own>& fields) {
    fields.template optional<std::string>("namespace", &Own::space).set("maxLength", 1000);
  }
};

struct Store : InNamespace {
  static constexpr auto name = "store";
  static constexpr auto description = "Remembers a text for later.";

  std::string text;
  std::string id;
  std::string source;
  plugbay::Json metadata;

  static void describe(plugbay::Fields<Store>& fields) {
    fields.required("text", &Store::text).set("minLength", 1);
    fields.optional("id", &Store::id, "Replaces the item that has it. By default, a new one");
    fields.optional("source", &Store::source, "Where it came from");
    fields.optional("metadata", &Store::metadata).set("type", "object");
    InNamespace::describe(fields);
  }
};

struct Retrieve : InNamespace {
  static constexpr auto name = "retrieve";
  static constexpr auto description = "Gives the remembered item with an id, or null.";

  std::string id;

  static void describe(plugbay::Fields<Retrieve>& fields) {
    fields.required("id", &Retrieve::id);
    InNamespace::describe(fields);
  }
};

struct Search : InNamespace {
  static constexpr auto name = "search";
  static constexpr auto description = "Finds remembered texts and passages of documents.";

  std::string query;
  std::size_t limit = 5;
  std::optional<std::string> mode;

  static void describe(plugbay::Fields<Search>& fields) {
    fields.required("query", &Search::query, "Words, or a question");
    fields.optional("limit", &Search::limit).min(1).max(1000);
    fields.optional("mode", &Search::mode, "Best left out").one_of({"text", "semantic", "hybrid"});
    InNamespace::describe(fields);
  }
};

struct Delete : InNamespace {
  static constexpr auto name = "delete";
  static constexpr auto description = "Forgets the item with an id, or all from a source.";

  std::string id;
  std::string source;

  static void describe(plugbay::Fields<Delete>& fields) {
    fields.optional("id", &Delete::id);
    fields.optional("source", &Delete::source);
    InNamespace::describe(fields);
  }
};

struct Stats {
  static constexpr auto name = "stats";
  static constexpr auto description = "Counts the items, in one namespace or in all.";

  std::optional<std::string> space;

  static void describe(plugbay::Fields<Stats>& fields) {
    fields.optional("namespace", &Stats::space);
  }
};

struct Ingest : InNamespace {
  static constexpr auto name = "ingest";
  static constexpr auto description = "Stores the documents of a folder, in passages.";

  std::string path;

  static void describe(plugbay::Fields<Ingest>& fields) {
    fields.required("path", &Ingest::path, "A folder or a file, under the root");
    InNamespace::describe(fields);
  }
};

struct Embed {
  static constexpr auto name = "embed";
  static constexpr auto description = "Makes vectors for the items that have none.";

  bool again = false;

  static void describe(plugbay::Fields<Embed>& fields) {
    fields.optional("again", &Embed::again, "For every item, as after a change of model");
  }
};

}  // namespace store
