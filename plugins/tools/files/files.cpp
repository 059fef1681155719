#include <set>

#include "common/confined.hpp"
#include "common/tools.hpp"

namespace {

namespace fs = std::filesystem;
using common::refuse;

constexpr std::size_t largest_file = 8U << 20U;
constexpr std::size_t most_listed = 10'000;

struct Settings {
  std::string root;
  bool read_only = false;
  bool hidden = false;

  static void describe(plugbay::Fields<Settings>& fields) {
    fields.required("root", &Settings::root, "The folder that no path may leave").path();
    fields.optional("read_only", &Settings::read_only);
    fields.optional("hidden", &Settings::hidden, "Whether names may begin with a dot");
  }

  void check(plugbay::Mistakes& mistakes) const {
    if (!fs::is_directory(root)) mistakes.add({"root"}, "there is no folder " + root);
  }
};

struct Read {
  static constexpr auto name = "read";
  static constexpr auto description = "Reads a text file.";
  static constexpr bool read_only = true;

  std::string path;

  static void describe(plugbay::Fields<Read>& fields) { fields.required("path", &Read::path); }
};

struct List {
  static constexpr auto name = "list";
  static constexpr auto description = "Lists a folder. The names of folders end in a slash.";
  static constexpr bool read_only = true;

  std::string path = ".";

  static void describe(plugbay::Fields<List>& fields) { fields.optional("path", &List::path); }
};

struct Write {
  static constexpr auto name = "write";
  static constexpr auto description = "Writes a text file, and makes its folders.";
  static constexpr bool approval = true;

  std::string path;
  std::string content;
  bool append = false;

  static void describe(plugbay::Fields<Write>& fields) {
    fields.required("path", &Write::path);
    fields.required("content", &Write::content);
    fields.optional("append", &Write::append, "Add to its end, and keep what is there");
  }
};

class Files {
 public:
  static constexpr bool blocking = true;
  static std::string metadata() {
    return common::with_tools<Read, List, Write>(R"({
      "description": "Reads, lists and writes the files under one folder.",
      "role": "tool", "effects": true, "ports": {"outputs": ["out"]}})");
  }

  plugbay::Config<Settings> config;

  void on_message(plugbay::Context& ctx, const plugbay::Message& call) const {
    const common::Confined root(config.root, config.hidden);
    if (call.port() == Read::name) {
      const std::string path = common::arguments_in<Read>(call).path;
      return ctx.reply_or_emit(call, "out",
                               common::read_text_file(root.resolve(path), path, largest_file));
    }
    ctx.reply_or_emit(call, "out",
                      call.port() == List::name
                          ? plugbay::json(list(root, common::arguments_in<List>(call).path))
                          : write(root, common::arguments_in<Write>(call), call.id()));
  }

 private:
  plugbay::JsonArray list(const common::Confined& root, const std::string& path) const {
    const fs::path folder = root.resolve(path);
    if (!fs::is_directory(folder)) refuse(common::quoted(path) + " is not a folder");
    std::set<std::string> names;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      const fs::path name = entry.path().filename();
      if (!config.hidden && common::Confined::is_hidden(name)) continue;
      std::error_code broken;
      names.insert(common::with_valid_utf8(name.string()) +
                   (entry.is_directory(broken) ? "/" : ""));
      if (names.size() > most_listed)
        refuse(common::quoted(path) + " has more than 10,000 entries");
    }
    plugbay::JsonArray listed(names.begin(), names.end());
    return listed;
  }

  plugbay::Payload write(const common::Confined& root, const Write& asked, plugbay::Id call) const {
    if (config.read_only) refuse("its folder is read-only");
    const fs::path file = root.resolve(asked.path);
    if (!file.has_filename() || (fs::exists(file) && !fs::is_regular_file(file)))
      refuse(common::quoted(asked.path) + " is not a file");
    fs::create_directories(file.parent_path());
    // A write that fails halfway leaves the old file whole.
    const fs::path draft = asked.append ? file : file.parent_path() / ("." + call.text());
    std::ofstream out(draft, std::ios::binary | std::ios::app);
    if (!asked.append && out && fs::exists(file))
      fs::permissions(draft, fs::status(file).permissions());
    out << asked.content;
    out.close();
    if (!out && !asked.append) fs::remove(draft);
    if (!out) throw std::runtime_error(common::quoted(asked.path) + " cannot be written");
    if (!asked.append) fs::rename(draft, file);
    return "wrote " + std::to_string(asked.content.size()) + " bytes to " + root.shown(file);
  }
};

}  // namespace

PLUGBAY_AGENT(Files, "files", "1.0.0")
