#pragma once

#include "journal/glossary.hpp"

namespace plugbay::journal {

// A record as read, whose bytes last until the next is read. A short one passes for its long form.
struct RawRecord {
  std::string_view bytes;
  const Glossary* glossary = nullptr;  // of its segment

  RecordKind stored_kind() const { return static_cast<RecordKind>(bytes.front()); }

  template <class Record>
  bool is() const {
    if constexpr (requires { Record::short_kind; }) {
      if (stored_kind() == Record::short_kind) return true;
    }
    return stored_kind() == Record::kind;
  }
  template <class Record>
  Record as() const {
    Record record{};
    if constexpr (requires { Record::short_kind; }) {
      if (stored_kind() == Record::short_kind) {
        glossary->expand(bytes, record);
        return record;
      }
    }
    Decoder decoder(bytes.substr(1));
    Record::fields(decoder, record);
    return record;
  }
};

}  // namespace plugbay::journal
