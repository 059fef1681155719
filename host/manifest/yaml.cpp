// Builds Nodes from yaml-cpp's events. Its own tree keeps duplicate keys, ignores merges, allows
// cycles and loses the place of an alias.
#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <map>
#include <optional>
#include <sstream>
#include <unordered_map>

#include "manifest/node.hpp"
#include "manifest/source_text.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay::manifest {
namespace {

Position position_of(const YAML::Mark& mark) {
  return {mark.line + 1, mark.column + 1};
}

// A node and what it would cost written out.
struct Measured {
  NodePtr node;
  std::size_t nodes = 1;
  std::size_t bytes = 0;
  std::size_t depth = 0;
};

class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view text, Problems& problems) : text_(text), problems_(problems) {}

  NodePtr root = std::make_shared<Node>();
  Position document_start;
  std::optional<Position> second_document;

  void OnDocumentStart(const YAML::Mark& mark) override {
    ++documents_;
    document_start = position_of(mark);
  }
  void OnDocumentEnd() override {}
  void OnAnchor(const YAML::Mark&, const std::string& name) override {
    anchor_names_.push_back(name);
  }

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Node node;
    node.where = position_of(mark);
    const std::string_view rest = text_.substr(std::min<std::size_t>(mark.pos, text_.size()), 5);
    const std::string_view word = rest.substr(0, rest.find_first_of(" \n,]}:"));
    const bool is_value = !open_.empty() && open_.back().key;
    if (word == "~" || text::lower(word) == "null") node.text = word;
    // An empty value is marked at whatever comes next.
    if (is_value && (node.text.empty() || rest.substr(word.size()).starts_with(':'))) {
      node.text.clear();
      node.where = open_.back().key->where;
    }
    add({std::make_shared<Node>(std::move(node))}, anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node node;
    node.kind = Node::Kind::scalar;
    node.where = position_of(mark);
    node.text = value;
    node.quoted = tag == "!" || tag == "tag:yaml.org,2002:str";
    check_tag(tag, node.where);
    if (!text::is_utf8(value)) {
      problems_.add(node.where, "an escape here does not give UTF-8; write the character itself");
      node.text = text::with_valid_utf8(value);
    }
    add({std::make_shared<Node>(std::move(node)), 1, value.size()}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto target = anchors_.find(anchor);
    if (target == anchors_.end()) {
      problems_.fail(position_of(mark),
                     fmt::format("the alias *{} is inside its own anchor, so it never ends",
                                 anchor_names_.at(anchor - 1)));
    }
    last_alias_ = position_of(mark);
    add(target->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    begin(Node::Kind::list, mark, tag, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    begin(Node::Kind::map, mark, tag, anchor);
  }
  void OnSequenceEnd() override { end(); }
  void OnMapEnd() override { end(); }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    Measured cost;
    NodePtr key;
    std::unordered_map<std::string, Position> keys;
    std::vector<NodePtr> merged;
  };

  void check_tag(const std::string& tag, Position where) {
    if (tag != "?" && tag != "!" && !tag.starts_with("tag:yaml.org,2002:")) {
      problems_.add(where, "YAML tags are not supported; text that begins with ! needs quotes");
    }
  }

  void begin(Node::Kind kind, const YAML::Mark& mark, const std::string& tag,
             YAML::anchor_t anchor) {
    check_tag(tag, position_of(mark));
    Open& opened = open_.emplace_back();
    opened.node.kind = kind;
    opened.node.where = position_of(mark);
    opened.anchor = anchor;
    check_depth(0, opened.node.where);
  }

  void check_depth(std::size_t below, Position where) {
    if (open_.size() + below <= limits::depth) return;
    problems_.fail(where,
                   fmt::format("this nests deeper than the limit of {} levels", limits::depth));
  }

  void end() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    for (const NodePtr& base : closed.merged) {
      for (const Entry& entry : base->entries) {
        if (closed.keys.emplace(entry.key, entry.where).second)
          closed.node.entries.push_back(entry);
      }
    }
    closed.cost.node = std::make_shared<Node>(std::move(closed.node));
    ++closed.cost.depth;
    add(closed.cost, closed.anchor);
  }

  void add(const Measured& value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = value;
    if (open_.empty()) {
      if (documents_ == 1) root = value.node;
      if (documents_ > 1 && value.node->kind != Node::Kind::null)
        second_document = value.node->where;
      return;
    }
    Open& parent = open_.back();
    parent.cost.nodes += value.nodes;
    parent.cost.bytes += value.bytes;
    parent.cost.depth = std::max(parent.cost.depth, value.depth);
    const Position where = std::max(value.node->where, last_alias_);
    check_depth(value.depth, where);
    if (parent.cost.nodes > limits::nodes || parent.cost.bytes > limits::text_bytes) {
      problems_.fail(
          where,
          fmt::format(
              "with each alias written out, the manifest is past the limit of {} values or {}",
              limits::nodes, text::size_text(limits::text_bytes)));
    }
    if (parent.node.kind == Node::Kind::list) {
      parent.node.items.push_back(value.node);
    } else if (!parent.key) {
      parent.key = value.node;
    } else {
      add_entry(parent, *std::exchange(parent.key, nullptr), value.node);
    }
  }

  void add_entry(Open& map, const Node& key, const NodePtr& value) {
    if (key.kind == Node::Kind::list || key.kind == Node::Kind::map) {
      return problems_.add(key.where,
                           "a key must be text; text that begins with { or [ needs quotes");
    }
    if (key.text.starts_with("\xc2\xa0") || key.text.starts_with('\t')) {
      explain_syntax_error(text_, key.where, "a key begins with an invisible character", problems_);
    }
    if (key.text == "<<" && !key.quoted) {
      for (const NodePtr& base :
           value->kind == Node::Kind::list ? value->items : std::vector{value}) {
        if (base->kind != Node::Kind::map) problems_.add(key.where, "<< merges only mappings");
        map.merged.push_back(base);
      }
    } else if (const auto [first, is_new] = map.keys.emplace(key.text, key.where); !is_new) {
      problems_.add(key.where,
                    fmt::format("{} is written twice, on line {} and line {}",
                                text::quoted(key.text), first->second.line, key.where.line));
    } else {
      map.node.entries.push_back({key.text, key.where, value});
    }
  }

  std::string_view text_;
  Problems& problems_;
  int documents_ = 0;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Measured> anchors_;
  std::vector<std::string> anchor_names_;
  Position last_alias_;
};

}  // namespace

NodePtr parse_yaml(std::string_view bytes, Problems& problems) {
  const std::string text = decode(bytes, problems);
  TreeBuilder builder(text, problems);
  // yaml-cpp takes an unclosed quote for closed if the file ends in a newline.
  std::istringstream input(text + (text.ends_with('\n') ? "" : "\n") + "# end");
  try {
    YAML::Parser parser(input);
    // After a stray comma it finds empty documents without end, so the count is bounded.
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (builder.second_document) {
        explain_syntax_error(text, *builder.second_document,
                             "a second YAML document begins here; a manifest is one document",
                             problems);
      }
      if (documents == 8) {
        problems.fail(builder.document_start,
                      "something follows the end of the manifest, such as a stray comma");
      }
    }
  } catch (const YAML::Exception& error) {
    explain_syntax_error(text, position_of(error.mark), error.msg, problems);
  }
  return builder.root;
}

}  // namespace plugbay::manifest
