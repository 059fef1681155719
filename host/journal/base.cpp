#include "journal/base.hpp"

#include <fmt/format.h>

#include "journal/frame.hpp"
#include "journal/records.hpp"
#include "platform/files.hpp"

namespace plugbay::journal {
namespace {

using kernel::MessagePtr;

// Each message is written once, and then referred to by its number.
struct Writer : Encoder<wire::StringSink> {
  Writer() : Encoder({}) {}

  void message(const MessagePtr& message) {
    const auto [entry, is_new] = numbers.emplace(message.get(), numbers.size());
    number(entry->second);
    if (is_new) message_fields(*this, *message);
  }
  void map(const auto& items, const auto& each) {
    list(items, [&](const auto& entry) { each(entry.first, entry.second); });
  }
  void optional(const auto& value, const auto& each) {
    number(value.has_value());
    if (value) each(*value);
  }

  static bool has_ended() { return false; }

  std::unordered_map<const kernel::Message*, std::size_t> numbers;
};

struct Loader : Decoder {
  using Decoder::Decoder;

  void message(MessagePtr& message) {
    std::size_t index = 0;
    number(index);
    if (index >= messages.size()) {
      plugbay_message fields{};
      message_fields(*this, fields);
      fields.size = sizeof fields;
      fields.priority = std::clamp<std::int32_t>(fields.priority, PLUGBAY_LOW, PLUGBAY_URGENT);
      index = messages.size();
      messages.push_back(kernel::Message::make(fields));
    }
    message = messages[index];
  }
  template <class Map>
  void map(Map& items, const auto& each) {
    std::vector<std::pair<typename Map::key_type, typename Map::mapped_type>> entries;
    list(entries, [&](auto& entry) { each(entry.first, entry.second); });
    items.insert(std::make_move_iterator(entries.begin()), std::make_move_iterator(entries.end()));
  }
  void optional(auto& value, const auto& each) {
    bool is_there = false;
    number(is_there);
    if (is_there) each(value.emplace());
  }

  bool has_ended() const { return rest().empty(); }  // where an earlier release did

  std::vector<MessagePtr> messages;
};

void agent_fields(auto& file, auto& agent) {
  file.bytes(agent.plugin);
  file.number(agent.build);
  file.number(agent.traits);
  file.number(agent.generation);
  file.number(agent.end);
  file.optional(agent.state, [&](auto& state) {
    file.number(state.version);
    file.bytes(state.bytes);
  });
  file.list(agent.takes, [&](auto& take) {
    file.message(take.message);
    origin_fields(file, take.cause);
    file.number(take.complete);
    file.number(take.succeeded);
    file.list(take.answers, [&](auto& answer) { answer_fields(file, answer); });
  });
  file.number(agent.last_take_is_open);
  file.map(agent.mail, [&](auto& id, auto& mail) {
    file.fixed(id);
    file.number(mail.serial);
    file.message(mail.message);
    file.number(mail.allowance);
    file.number(mail.taken);
    file.optional(mail.answer, [&](auto& status) { file.number(status); });
  });
  file.number(agent.queued_ticks);
  file.map(agent.timers, [&](auto& name, auto& timer) {
    file.bytes(name);
    file.number(timer.due);
    file.number(timer.period);
  });
  file.map(agent.waits, [&](auto& id, auto& wait) {
    file.fixed(id);
    origin_fields(file, wait.cause);
    file.number(wait.due);
  });
  file.map(agent.topics, [&](auto& topic, auto& subscribed) {
    file.bytes(topic);
    file.number(subscribed);
  });
  for (auto& echoes : agent.echoes.lists) file.list(echoes, [&](auto& mark) { file.fixed(mark); });
}

void base_fields(auto& file, auto& base) {
  file.number(base.covered);
  file.bytes(base.past.job);
  file.number(base.past.listed);
  file.number(base.past.serial);
  file.map(base.past.agents, [&](auto& name, auto& agent) {
    file.bytes(name);
    agent_fields(file, agent);
  });
  file.map(base.past.requests, [&](auto& id, auto& request) {
    file.fixed(id);
    file.message(request.message);
    file.bytes(request.target);
    origin_fields(file, request.cause);
    file.number(request.allowance);
    file.bytes(request.gathered);
    file.list(request.replies, [&](auto& reply) { file.message(reply); });
    file.number(request.wants_part);
    file.number(request.answered);
    file.number(request.buried);
  });
  file.map(base.past.children, [&](auto& name, auto& child) {
    file.bytes(name);
    file.bytes(child.parent);
    file.bytes(child.entry);
  });
  if (file.has_ended()) return;
  for (auto& [name, agent] : base.past.agents) file.fixed(agent.last_shown);
  if (file.has_ended()) return;
  for (auto& [name, agent] : base.past.agents)
    file.list(agent.approved, [&](auto& id) { file.fixed(id); });
  if (file.has_ended()) return;
  file.map(base.past.arrivals, [&](auto& lane, auto& arrived) {
    file.bytes(lane);
    kernel::Arrived::fields(file, arrived);
  });
}

}  // namespace

// A segment of one frame.
std::string Base::encoded() const {
  Writer writer;
  std::string& bytes = writer.sink.bytes;
  bytes.resize(segment_header_size + frame_header_size);
  base_fields(writer, *this);
  const std::size_t size = bytes.size() - segment_header_size - frame_header_size;
  if (size > UINT32_MAX)
    throw Error(Status::journal_failed,
                "the unfinished work and saved states come to more than 4 GiB");
  write_segment_header(bytes);
  seal_frame(bytes, segment_header_size, size);
  return std::move(bytes);
}

Base Base::decoded(std::string_view bytes) {
  check_segment_header(bytes);
  const std::string_view record =
      open_frame(bytes.substr(segment_header_size), segment_header_size);
  if (record.empty())
    throw Error(Status::journal_failed, "is damaged: it does not match its checksum");
  Base base;
  Loader loader(record);
  base_fields(loader, base);
  for (auto& [name, agent] : base.past.agents)
    agent.last_take_is_open = agent.last_take_is_open && !agent.takes.empty();
  return base;
}

std::filesystem::path RunFiles::with_suffix(std::string_view suffix) const {
  return folder / fmt::format("{:06}.{}", run, suffix);
}

Base RunFiles::read_base() const {
  const std::optional<std::string> bytes = platform::read_file(base());
  try {
    return bytes ? Base::decoded(*bytes) : Base();
  } catch (const Error& error) {
    throw Error(Status::journal_failed, base().filename().string() + " " + error.what());
  }
}

}  // namespace plugbay::journal
