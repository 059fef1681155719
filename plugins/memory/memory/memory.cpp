#include <filesystem>

#include "common/text.hpp"
#include "common/tools.hpp"
#include "memory/memory/ingest.hpp"
#include "memory/memory/methods.hpp"
#include "memory/memory/vectors.hpp"

namespace store {
namespace {

using common::arguments_in;
using plugbay::Context;
using plugbay::Json;
using plugbay::JsonObject;
using plugbay::Message;
using plugbay::Task;
using plugbay::model::Embeddings;

// Of a query, and of what an embedding model is shown of an item.
constexpr std::size_t longest_text = 8U << 10U;
constexpr std::size_t candidates_to_fuse = 50;

}  // namespace

struct Settings {
  std::string path;
  std::string root = ".";
  std::vector<std::string> extensions{"md",   "markdown", "txt", "text", "rst",
                                      "adoc", "org",      "tex", "csv"};
  plugbay::Size passage_size{1000};

  static void describe(plugbay::Fields<Settings>& fields) {
    fields.optional("path", &Settings::path, "The database; by default, in the state folder")
        .path();
    fields.optional("root", &Settings::root, "What ingest may read").path();
    fields.optional("extensions", &Settings::extensions, "Of the files that ingest takes");
    fields.optional("passage_size", &Settings::passage_size, "1000B by default");
  }

  void check(plugbay::Mistakes& mistakes) const {
    if (passage_size.bytes < 50) mistakes.add({"passage_size"}, "it must be at least 50B");
  }
};

class Memory {
 public:
  static constexpr bool blocking = true;
  static std::string metadata() {
    return common::with_tools<Store, Retrieve, Search, Delete, Stats, Ingest, Embed>(R"({
      "description": "Stores texts in SQLite, and finds them by their words or their meaning.",
      "role": "memory", "protocols": ["memory/1"], "effects": true, "repeatable": true,
      "max_concurrent_tasks": 256, "ports": {"outputs": ["out"]}})");
  }

  plugbay::Config<Settings> config;

  void on_start(Context& ctx) {
    const plugbay::Profile own(ctx, ctx.name());
    std::string file = config.path;
    // Replicas share it.
    if (file.empty())
      file = std::string(plugbay::text_at(own.facts, "data_folder")) + "/" + entry_name(ctx) +
             ".sqlite";
    try {
      vectors_.emplace(database_.emplace(std::filesystem::absolute(file).string()));
    } catch (const std::exception& error) {
      throw plugbay::Error(plugbay::Status::bad_config, "cannot use " + file + ": " + error.what());
    }
  }

  Task<> on_message(Context& ctx, const Message& call) {
    const std::string_view method = call.port();
    Json result;
    if (method == Store::name) result = co_await store(ctx, call);
    if (method == Search::name) result = co_await search(ctx, call);
    if (method == Ingest::name) result = co_await ingest_folder(ctx, call);
    if (method == Embed::name) result = co_await embed(ctx, call);
    if (method == Retrieve::name) result = retrieve(arguments_in<Retrieve>(call));
    if (method == Delete::name) result = remove(arguments_in<Delete>(call));
    if (method == Stats::name) result = database_->stats(arguments_in<Stats>(call).space);
    ctx.reply_or_emit(call, "out", plugbay::json(result));
  }

 private:
  static std::string entry_name(const Context& ctx) {
    const std::string& name = ctx.name();
    const std::size_t end = name.find_last_not_of("0123456789");
    return end != std::string::npos && end > 0 && name[end] == '.' ? name.substr(0, end) : name;
  }

  // Empty if it uses none.
  static std::string model_of(const Context& ctx) {
    for (const plugbay::Profile& used : plugbay::used_by(ctx)) {
      if (used.speaks(plugbay::model::protocol)) return used.address;
    }
    return {};
  }

  static Task<Embeddings> embed_one(Context& ctx, const std::string& model, std::string_view text) {
    const std::vector<std::string> texts{std::string(common::head(text, longest_text))};
    co_return co_await plugbay::model::embed(ctx, model, texts);
  }

  Task<Json> store(Context& ctx, const Message& call) {
    const auto asked = arguments_in<Store>(call);
    // So that a call that is made again after a crash stores nothing twice.
    const Item item{asked.text, asked.id.empty() ? call.id().text() : asked.id, asked.source,
                    asked.metadata};
    const std::string model = model_of(ctx);
    Embeddings embeddings;
    if (!model.empty()) embeddings = co_await embed_one(ctx, model, item.text);
    database_->sql.transact([&] {
      const Row row = database_->put(asked.space, item);
      if (!model.empty()) vectors_->put({&row, 1}, embeddings);
    });
    JsonObject result;
    result["id"] = item.id;
    co_return result;
  }

  Json retrieve(const Retrieve& asked) {
    const std::optional<Item> item = database_->find(asked.space, asked.id);
    return item ? Json(to_json(*item)) : Json();
  }

  Json remove(const Delete& asked) {
    if (asked.id.empty() == asked.source.empty()) common::refuse("give either an id or a source");
    std::int64_t count = 0;
    database_->sql.transact([&] {
      count = asked.id.empty() ? database_->remove_source(asked.space, asked.source)
                               : database_->remove(asked.space, asked.id);
    });
    return JsonObject{{"deleted", count}};
  }

  Task<Json> search(Context& ctx, const Message& call) {
    const auto asked = arguments_in<Search>(call);
    const std::string_view query = common::head(common::trimmed(asked.query), longest_text);
    const std::string model = asked.mode == "text" ? "" : model_of(ctx);
    if (model.empty() && asked.mode.value_or("text") != "text")
      common::refuse(*asked.mode + " search needs an embedding model among those that it uses");
    const Space space = database_->space(asked.space);
    if (model.empty() || query.empty())
      co_return listed(search_text(*database_, space, query, asked.limit), 0);

    const Embeddings meaning = co_await embed_one(ctx, model, query);
    const std::size_t depth = std::max(asked.limit, candidates_to_fuse);
    const Hits hits = asked.mode == "semantic"
                          ? vectors_->search(space, meaning, asked.limit)
                          : fused(search_text(*database_, space, query, depth),
                                  vectors_->search(space, meaning, depth), asked.limit);
    co_return listed(
        hits, database_->sql.number("SELECT count(*) FROM unembedded WHERE row BETWEEN ? AND ?",
                                    space.first, space.last));
  }

  Json listed(const Hits& hits, std::int64_t unembedded) {
    JsonObject result;
    plugbay::JsonArray& items = result["items"].emplace_array();
    for (const Hit& hit : hits) {
      Item item = database_->at(hit.row);
      item.score = hit.score;
      items.emplace_back(to_json(item));
    }
    if (unembedded > 0) result["unembedded"] = unembedded;
    return result;
  }

  Task<Json> ingest_folder(Context& ctx, const Message& call) {
    const auto asked = arguments_in<Ingest>(call);
    const std::string model = model_of(ctx);
    JsonObject result = ingest(
        ctx, *database_,
        {config.root, asked.path, asked.space, config.extensions, config.passage_size.bytes});
    for (const Json& reason : result["reasons"].as_array())
      ctx.debug("skipped: " + std::string(reason.as_string()));
    if (result["skipped"] != 0) {
      ctx.warn("it skipped " + plugbay::to_text(result["skipped"]) +
               " of the files; the first: " + std::string(result["reasons"].at(0).as_string()));
    }
    if (!model.empty()) co_await embed_the_rest(ctx, call, model, database_->space(asked.space));
    co_return result;
  }

  Task<Json> embed(Context& ctx, const Message& call) {
    const std::string model = model_of(ctx);
    if (model.empty()) common::refuse("it has no embedding model among those that it uses");
    if (arguments_in<Embed>(call).again) vectors_->forget_all();
    const Space all{0, INT64_MAX};
    JsonObject result;
    const std::size_t count = co_await embed_the_rest(ctx, call, model, all);
    result["embedded"] = count;
    co_return result;
  }

  Task<std::size_t> embed_the_rest(Context& ctx, const Message& call, const std::string& model,
                                   Space space) {
    const std::string task = call.id().text();
    std::size_t count = 0;
    for (std::size_t number = 0;; ++number) {
      const std::vector<Row> rows = vectors_->batch(task, number, space);
      if (rows.empty()) break;
      std::vector<std::string> texts;
      for (const Row row : rows) {
        const std::string text = database_->at(row).text;
        texts.emplace_back(text.empty() ? "(deleted)" : common::head(text, longest_text));
      }
      const Embeddings embeddings = co_await plugbay::model::embed(ctx, model, texts);
      database_->sql.transact([&] { vectors_->put(rows, embeddings); });
      count += rows.size();
    }
    vectors_->end_batches(task);
    co_return count;
  }

  std::optional<Database> database_;
  std::optional<Vectors> vectors_;
};

}  // namespace store

PLUGBAY_AGENT(store::Memory, "memory", "1.0.0")
