// The kinds of record. A kind may gain fields at its end, and readers skip kinds they do not know.
#pragma once

#include <plugbay/id.hpp>
#include <span>
#include <vector>

#include "wire/codec.hpp"

namespace plugbay::journal {

enum class RecordKind : std::uint8_t {
  accepted = 1,
  taken = 2,
  handled = 3,
  buried = 4,
  dead_letter = 5,
  retried = 6,
};

using wire::CountingSink;
using wire::Decoder;
using wire::Encoder;
using wire::MemorySink;
using wire::message_fields;

// Written from references and read into values, so that writing copies nothing twice.
template <class Message, class Names>
struct BasicAccepted {
  static constexpr RecordKind kind = RecordKind::accepted;
  Message message;
  Names receivers;  // none for a reply that nobody waits for

  static void fields(auto& codec, auto& self) {
    message_fields(codec, self.message);
    codec.list(self.receivers, [&codec](auto& name) { codec.bytes(name); });
  }
};
using Accepted = BasicAccepted<plugbay_message, std::vector<std::string_view>>;
using AcceptedView = BasicAccepted<const plugbay_message&, std::span<const std::string_view>>;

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
using Taken = Progress<RecordKind::taken>;  // of a wake, the id is that of the wait
using Handled = Progress<RecordKind::handled>;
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

template <class Record, class Sink>
Sink encode(const Record& record, Sink sink) {
  Encoder<Sink> encoder(sink);
  encoder.fixed(Record::kind);
  Record::fields(encoder, record);
  return encoder.sink;
}

// A record as read, whose bytes last until the next is read.
struct RawRecord {
  std::string_view bytes;

  template <class Record>
  bool is() const {
    return static_cast<RecordKind>(bytes.front()) == Record::kind;
  }
  template <class Record>
  Record as() const {
    Record record{};
    Decoder decoder(bytes.substr(1));
    Record::fields(decoder, record);
    return record;
  }
};

}  // namespace plugbay::journal
