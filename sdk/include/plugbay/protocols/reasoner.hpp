// The Reasoner protocol, for callers and for reasoners. See docs/protocols.md.
#pragma once

#include <plugbay/protocols/directory.hpp>

#include <optional>

namespace plugbay::reasoner {

constexpr std::string_view protocol = "reasoner/1";

struct Colleague {
  std::string name;
  std::string description;
};

struct Remark {
  std::string role;  // system, user or assistant
  std::string content;
};

// The metadata of a question.
struct Setting {
  Setting() = default;
  explicit Setting(const Message& question) {
    const Json given = question.metadata().empty() ? Json() : parse_json(question.metadata());
    session = text_at(given, "session");
    for (const Json& each : items_at(given, "history"))
      history.push_back(
          {std::string(text_at(each, "role")), std::string(text_at(each, "content"))});
    for (const Json& each : items_at(given, "handoff")) {
      handoff.push_back(
          {std::string(text_at(each, "name")), std::string(text_at(each, "description"))});
    }
  }

  std::string metadata() const {
    JsonObject out;
    JsonArray colleagues;
    for (const Colleague& each : handoff)
      colleagues.emplace_back(JsonObject{{"name", each.name}, {"description", each.description}});
    JsonArray remarks;
    for (const Remark& each : history)
      remarks.emplace_back(JsonObject{{"role", each.role}, {"content", each.content}});
    if (!remarks.empty()) out["history"] = std::move(remarks);
    if (!session.empty()) out["session"] = session;
    if (!colleagues.empty()) out["handoff"] = std::move(colleagues);
    return out.empty() ? "" : to_text(out);
  }

  std::string session;             // none for a question that stands alone
  std::vector<Remark> history;     // from a caller that keeps the conversation itself
  std::vector<Colleague> handoff;  // to whom it may be passed on
};

struct Reply {
  std::string text;
  Content content = Content::text;

  Payload payload() const { return Payload::as(content, text); }
  Json value() const { return content == Content::json ? parse_json(text) : Json(text); }
};

// How a reasoner speaks to whoever asked it. To one that wants no stream, it says only the answer.
class Voice {
 public:
  Voice(const Handle& host, const Message& question) : host_(host), question_(question) {}

  bool streams() const { return question_.wants_stream(); }

  void say(std::string_view text) {
    if (!streams() || text.empty()) return;
    host_.reply_part(question_, text);
    said_ += text;
  }
  // Says it, unless it is what was said last.
  void catch_up(std::string_view text) {
    if (!said_.ends_with(text)) say(text);
  }
  // Something that is no part of the answer, such as a thought. A newline ends it.
  void aside(std::string_view kind, std::string_view text) const {
    if (streams() && !text.empty())
      host_.reply_part(question_, text, to_text(JsonObject{{"aside", kind}}));
  }
  // Goes to the port `steps`, and so into the trace even if that leads nowhere.
  void step(std::string_view kind, JsonObject detail) const {
    detail["step"] = kind;
    host_.emit("steps", json(std::move(detail)), {.type = kind, .cause = &question_.origin()});
  }
  // Leaves out what has been said of it already.
  void answer(const Reply& reply, std::string_view metadata = {}) const {
    const bool is_said = !said_.empty() && said_.ends_with(reply.text);
    host_.reply_or_emit(question_, "out", is_said ? Payload() : reply.payload(), metadata);
  }

 private:
  Handle host_;
  Message question_;
  std::string said_;
};

// Works with any agent that answers a request. Given a voice, the answer is said as it comes.
inline Task<Reply> ask(Context& ctx, std::string_view to, const Payload& question,
                       const Setting& setting, Duration timeout = {}, Voice* voice = nullptr) {
  const std::string metadata = setting.metadata();
  const Options options{.timeout = timeout, .metadata = metadata};
  Reply reply;
  if (voice == nullptr || !voice->streams()) {
    const Message whole = co_await ctx.ask(to, question, options);
    reply.text = whole.text();
    reply.content = whole.content();
    co_return reply;
  }
  Stream stream = ctx.ask_stream(to, question, options);
  std::optional<Message> piece = co_await stream.next();
  for (; piece && piece->is_part(); piece = co_await stream.next()) {
    const Json marks = piece->metadata().empty() ? Json() : parse_json(piece->metadata());
    if (const std::string_view kind = text_at(marks, "aside"); !kind.empty()) {
      voice->aside(kind, piece->text());
    } else {
      voice->say(piece->text());
      reply.text += piece->text();
    }
  }
  if (!piece) co_return reply;
  if (piece->content() == Content::json) reply.text.clear();
  if (!reply.text.empty()) voice->say(piece->text());
  reply.text += piece->text();
  reply.content = piece->content();
  co_return reply;
}

}  // namespace plugbay::reasoner
