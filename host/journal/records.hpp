// The kinds of record. A kind may gain fields at its end, and readers skip kinds they do not know.
#pragma once

#include <boost/container/small_vector.hpp>
#include <plugbay/id.hpp>
#include <span>
#include <vector>

#include "kernel/recorder.hpp"
#include "wire/codec.hpp"

namespace plugbay::journal {

enum class RecordKind : std::uint8_t {
  accepted = 1,
  taken = 2,
  handled = 3,
  buried = 4,
  dead_letter = 5,
  retried = 6,
  answered = 7,
  snapshot = 8,
  noted = 9,
  base_id = 10,
  agent_name = 11,
  route = 12,
  short_accepted = 13,
  short_taken = 14,
  short_handled = 15,
  moved_on = 16,
};

using wire::CountingSink;
using wire::Decoder;
using wire::Encoder;
using wire::MemorySink;
using wire::message_fields;

// A deadline means nothing to another host, so it is left out.
void origin_fields(auto& codec, auto& origin) {
  codec.fixed(origin.id);
  codec.fixed(origin.trace);
  codec.number(origin.depth);
  codec.number(origin.flags);
}

void answer_fields(auto& codec, auto& answer) {
  codec.byte_and_count(answer.call, answer.more_sends);
  codec.number(answer.status);
  codec.fixed(answer.value);
  codec.bytes(answer.text);
}

// Written from references and read into values, so that writing copies nothing twice.
template <class Message, class Names, class Provenance>
struct BasicAccepted {
  static constexpr RecordKind kind = RecordKind::accepted;
  static constexpr RecordKind short_kind = RecordKind::short_accepted;
  Message message;
  Names receivers;  // none for a reply that nobody waits for
  Provenance provenance;
  std::size_t following;  // how many more records belong to the same send

  static void fields(auto& codec, auto& self) {
    message_fields(codec, self.message);
    codec.list(self.receivers, [&codec](auto& name) { codec.bytes(name); });
    codec.number(self.following);
    codec.number(self.provenance.occasion);
    codec.number(self.provenance.mark);
    codec.bytes(self.provenance.address);
    codec.number(self.provenance.allowance);
    if ((self.message.origin.flags & PLUGBAY_REQUEST) != 0)
      origin_fields(codec, self.provenance.cause);
  }
};
using Accepted = BasicAccepted<plugbay_message, std::vector<std::string_view>, kernel::Provenance>;
using AcceptedView = BasicAccepted<const plugbay_message&, std::span<const std::string_view>,
                                   const kernel::Provenance&>;

struct Taken {
  static constexpr RecordKind kind = RecordKind::taken;
  static constexpr RecordKind short_kind = RecordKind::short_taken;
  Id message;  // of a wake, the id of the wait
  std::string_view agent;
  std::int32_t message_kind;
  Id request;  // of a reply

  static void fields(auto& codec, auto& self) {
    codec.fixed(self.message);
    codec.bytes(self.agent);
    codec.number(self.message_kind);
    if (self.message_kind == PLUGBAY_REPLY) codec.fixed(self.request);
  }
};

// One step of one agent with one message.
template <RecordKind Kind>
struct Progress {
  static constexpr RecordKind kind = Kind;
  Id message;
  std::string_view agent;

  static void fields(auto& codec, auto& self) {
    codec.fixed(self.message);
    codec.bytes(self.agent);
  }
};
struct Handled : Progress<RecordKind::handled> {
  static constexpr RecordKind short_kind = RecordKind::short_handled;
};
using Buried = Progress<RecordKind::buried>;
using Retried = Progress<RecordKind::retried>;

// Holds the whole message, so that it outlasts the trimming of the journal.
struct DeadLetter {
  static constexpr RecordKind kind = RecordKind::dead_letter;
  plugbay_message message;
  std::string_view agent;
  Status status;
  std::string_view reason;
  std::int64_t time;

  static void fields(auto& codec, auto& self) {
    message_fields(codec, self.message);
    codec.bytes(self.agent);
    codec.number(self.status);
    codec.bytes(self.reason);
    codec.fixed(self.time);
  }
};

struct Answered {
  static constexpr RecordKind kind = RecordKind::answered;
  std::string_view agent;
  kernel::Occasion occasion;
  kernel::HostAnswer answer;

  static void fields(auto& codec, auto& self) {
    codec.bytes(self.agent);
    codec.number(self.occasion);
    answer_fields(codec, self.answer);
  }
};

struct Snapshot {
  static constexpr RecordKind kind = RecordKind::snapshot;
  std::string_view agent;
  bool is_break;
  bool has_state;
  std::uint32_t version;
  std::string_view bytes;
  std::vector<std::uint64_t> unechoed;

  std::optional<kernel::SavedState> state() const {
    return has_state ? std::optional(kernel::SavedState{version, std::string(bytes)})
                     : std::nullopt;
  }
  static void fields(auto& codec, auto& self) {
    codec.bytes(self.agent);
    codec.number(self.is_break);
    codec.number(self.has_state);
    codec.number(self.version);
    codec.bytes(self.bytes);
    codec.list(self.unechoed, [&codec](auto& mark) { codec.fixed(mark); });
  }
};

struct Noted {
  static constexpr RecordKind kind = RecordKind::noted;
  kernel::Note note;

  static void fields(auto& codec, auto& self) {
    codec.number(self.note.kind);
    codec.bytes(self.note.agent);
    codec.bytes(self.note.text);
    codec.fixed(self.note.id);
    codec.number(self.note.first);
    codec.number(self.note.second);
  }
};

// These three define what the short records of their segment refer to.
struct BaseId {
  static constexpr RecordKind kind = RecordKind::base_id;
  Id id;

  static void fields(auto& codec, auto& self) { codec.fixed(self.id); }
};

struct AgentName {
  static constexpr RecordKind kind = RecordKind::agent_name;
  std::string_view name;

  static void fields(auto& codec, auto& self) { codec.bytes(self.name); }
};

template <class Names>
struct BasicRoute {
  static constexpr RecordKind kind = RecordKind::route;
  std::string_view from;
  std::string_view to;
  std::string_view port;
  std::string_view address;
  Names receivers;

  static void fields(auto& codec, auto& self) {
    codec.bytes(self.from);
    codec.bytes(self.to);
    codec.bytes(self.port);
    codec.bytes(self.address);
    codec.list(self.receivers, [&codec](auto& name) { codec.bytes(name); });
  }
};
using RouteText = BasicRoute<boost::container::small_vector<std::string_view, 2>>;
using RouteView = BasicRoute<std::span<const std::string_view>>;

template <class Record, class Sink>
Sink encode(const Record& record, Sink sink) {
  Encoder<Sink> encoder(std::move(sink));
  encoder.fixed(Record::kind);
  Record::fields(encoder, record);
  return encoder.sink;
}

}  // namespace plugbay::journal
