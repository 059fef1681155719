#pragma once

#include "journal/log.hpp"
#include "journal/short_records.hpp"

namespace plugbay::journal {

// A log that also takes short records, each after the definitions that its segment still lacks. Its
// members return false, with no record made, for what has no short form.
class Shorthand {
 public:
  Shorthand(std::unique_ptr<Store> store, SegmentId last, std::uint64_t keep, Keeper* keeper)
      : log(std::move(store), last, keep, keeper) {}

  bool post(const kernel::Envelope& envelope, const kernel::Message& message,
            kernel::Occasion occasion, std::uint64_t mark);
  // `kind` is that of a short Taken or Handled.
  bool step(RecordKind kind, const kernel::Label& agent, Id message);
  bool move_on(const kernel::Label& agent, Id handled, Id taken);

  Log log;

 private:
  template <class Definition>
  void define(Log::Pen& pen, const Definition& definition, kernel::Listing& listing,
              std::uint32_t& count, std::size_t then_needed);

  static bool is_close(Id id, std::uint64_t low_half) {
    const auto steps = static_cast<std::int64_t>(id.low - low_half);
    return steps == static_cast<std::int32_t>(steps);
  }
  // For an id that may come from an earlier host, or from a plugin.
  bool is_near(Id id, std::uint64_t low_half) const {
    return is_close(id, low_half) && kernel::key_of(id) == key_;
  }
  static std::int32_t steps(std::uint64_t from, Id to) {
    return static_cast<std::int32_t>(to.low - from);
  }

  const std::uint64_t key_ = kernel::key_of(kernel::new_id());
  // Under the log's lock.
  std::uint32_t segment_ = 0;
  std::uint32_t agents_ = 0;
  std::uint32_t routes_ = 0;
  std::uint64_t base_ = 0;  // the low half of the segment's base id
};

}  // namespace plugbay::journal
