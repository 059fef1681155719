#include "memory/memory/ingest.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <set>

#include "common/confined.hpp"

namespace store {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_document = 64U << 20U;
constexpr std::size_t most_skips_shown = 100;
constexpr std::size_t files_in_a_transaction = 256;

// It ends at the best break in the later half of its room: a heading, a paragraph, a sentence.
std::string_view next_passage(std::string_view text, std::size_t size) {
  const std::string_view room = common::head(text, size);
  if (room.size() == text.size()) return room;
  for (const std::string_view mark : {"\n#", "\n\n", ". ", ".\n", "。", "\n", " "}) {
    const std::size_t at = room.rfind(mark);
    if (at != std::string_view::npos && at >= size / 2)
      return room.substr(0, at + (mark == "\n#" ? 1 : mark.size()));
  }
  return room;
}

class Ingester {
 public:
  Ingester(Database& database, const Ingestion& job)
      : database_(database), job_(job), root_(job.root, false) {}

  plugbay::JsonObject run(const plugbay::Context& ctx) {
    const fs::path start = root_.resolve(job_.path);
    if (!fs::exists(start)) common::refuse(common::quoted(job_.path) + " does not exist");
    const std::vector<fs::path> files = documents_in(start);
    for (std::span<const fs::path> left = files; !left.empty();) {
      ctx.throw_if_interrupted();
      const auto some = left.first(std::min(left.size(), files_in_a_transaction));
      database_.sql.transact([&] {
        for (const fs::path& file : some) take(file);
      });
      left = left.subspan(some.size());
    }
    database_.sql.transact([&] { remove_missing(root_.shown(start)); });
    return {{"files", stored_},    {"passages", passages_}, {"unchanged", unchanged_},
            {"removed", removed_}, {"skipped", skipped_},   {"reasons", reasons_}};
  }

 private:
  std::vector<fs::path> documents_in(const fs::path& start) {
    if (!fs::is_directory(start)) return {start};
    std::vector<fs::path> files;
    for (auto entry = fs::recursive_directory_iterator(start); entry != end(entry); ++entry) {
      const fs::path& file = entry->path();
      const std::string extension = common::lower(common::trimmed(file.extension().string(), "."));
      const auto is_it = [&](const std::string& wanted) {
        return common::lower(common::trimmed(wanted, ".")) == extension;
      };
      if (common::Confined::is_hidden(file.filename())) {
        entry.disable_recursion_pending();
      } else if (entry->is_directory()) {
        if (entry->is_symlink()) skip(common::quoted(root_.shown(file)) + " is a link to a folder");
      } else if (std::ranges::any_of(job_.extensions, is_it)) {
        files.push_back(file);
      } else {
        skip(common::quoted(root_.shown(file)) + " has none of the extensions");
      }
    }
    std::ranges::sort(files);
    return files;
  }

  void take(const fs::path& file) {
    const std::string source = root_.shown(file);
    seen_.insert(source);
    std::string text;
    try {
      text = common::read_text_file(root_.resolve(source), source, largest_document);
    } catch (const plugbay::Error& error) {
      return skip(error.what());
    }
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    std::erase(text, '\r');
    Sqlite& sql = database_.sql;
    const std::string digest = std::to_string(XXH64(text.data(), text.size(), job_.passage_size));
    if (digest == sql.text("SELECT digest FROM documents WHERE space = ? AND source = ?",
                           job_.space, source)) {
      ++unchanged_;
      return;
    }
    database_.remove_source(job_.space, source);
    sql.run("INSERT INTO documents VALUES(?, ?, ?)", job_.space, source, digest);
    ++stored_;
    std::size_t number = 0;
    for (std::string_view rest = common::trimmed(text); !rest.empty(); ++passages_) {
      const std::string_view passage = next_passage(rest, job_.passage_size);
      rest = common::trimmed(rest.substr(passage.size()));
      database_.put(job_.space, {std::string(common::trimmed(passage)),
                                 source + "#" + std::to_string(++number), source});
    }
  }

  void remove_missing(const std::string& folder) {
    std::vector<std::string> missing;
    for (Rows known =
             database_.sql.query("SELECT source FROM documents WHERE space = ?", job_.space);
         known.next();) {
      const std::string source(known.bytes(0));
      if ((folder == "." || source.starts_with(folder + "/")) && !seen_.contains(source))
        missing.push_back(source);
    }
    for (const std::string& source : missing) database_.remove_source(job_.space, source);
    removed_ = missing.size();
  }

  void skip(const std::string& why) {
    if (skipped_++ < most_skips_shown) reasons_.emplace_back(why);
  }

  Database& database_;
  const Ingestion& job_;
  common::Confined root_;
  std::set<std::string> seen_;
  std::size_t stored_ = 0;
  std::size_t passages_ = 0;
  std::size_t unchanged_ = 0;
  std::size_t removed_ = 0;
  std::size_t skipped_ = 0;
  plugbay::JsonArray reasons_;
};

}  // namespace

plugbay::JsonObject ingest(const plugbay::Context& ctx, Database& database, const Ingestion& job) {
  return Ingester(database, job).run(ctx);
}

}  // namespace store
