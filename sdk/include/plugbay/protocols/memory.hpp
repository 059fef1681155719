// The caller's side of the Memory protocol, whose methods are tools. See docs/protocols.md.
#pragma once

#include <plugbay/protocols/tool.hpp>

#include <optional>

namespace plugbay::memory {

constexpr std::string_view protocol = "memory/1";
constexpr std::string_view default_namespace = "default";

struct Item {
  std::string text;
  std::string id = {};
  std::string source = {};
  Json metadata = {};
  double score = 0;  // in a search; higher is better
};

inline JsonObject to_json(const Item& item) {
  JsonObject out{{"text", item.text}};
  if (!item.id.empty()) out["id"] = item.id;
  if (!item.source.empty()) out["source"] = item.source;
  if (!item.metadata.is_null()) out["metadata"] = item.metadata;
  if (item.score != 0) out["score"] = item.score;
  return out;
}

inline Item read_item(const Json& given) {
  const Json& score = json_at(given, "score");
  return {std::string(text_at(given, "text")), std::string(text_at(given, "id")),
          std::string(text_at(given, "source")), json_at(given, "metadata"),
          score.is_number() ? score.to_number<double>() : 0};
}

// One namespace of one memory. It must outlast the tasks that it returns.
class Client {
 public:
  Client(Context& ctx, std::string address, std::string space = std::string(default_namespace))
      : ctx_(&ctx), address_(std::move(address)), space_(std::move(space)) {}

  // Returns its id.
  Task<std::string> store(const Item& item) const {
    Answer answer = call("store", to_json(item));
    const Message reply = co_await answer;
    co_return std::string(text_at(parse_json(reply.text()), "id"));
  }

  Task<std::optional<Item>> retrieve(std::string_view id) const {
    Answer answer = call("retrieve", {{"id", id}});
    const Message reply = co_await answer;
    const Json found = parse_json(reply.text());
    if (found.is_null()) co_return std::nullopt;
    co_return read_item(found);
  }

  Task<std::vector<Item>> search(std::string_view query, std::size_t limit) const {
    Answer answer = call("search", {{"query", query}, {"limit", limit}});
    const Message reply = co_await answer;
    const Json found = parse_json(reply.text());
    std::vector<Item> items;
    for (const Json& each : items_at(found, "items")) items.push_back(read_item(each));
    co_return items;
  }

  // Returns whether it was there.
  Task<bool> remove(std::string_view id) const {
    Answer answer = call("delete", {{"id", id}});
    const Message reply = co_await answer;
    co_return integer_at(parse_json(reply.text()), "deleted") > 0;
  }

  Task<std::int64_t> count() const {
    Answer answer = call("stats", {});
    const Message reply = co_await answer;
    co_return integer_at(parse_json(reply.text()), "items");
  }

  Answer call(std::string_view method, JsonObject arguments) const {
    arguments["namespace"] = space_;
    return tool::call(*ctx_, address_ + "/" + std::string(method), std::move(arguments));
  }

 private:
  Context* ctx_;
  std::string address_;
  std::string space_;
};

}  // namespace plugbay::memory
