// The input is tried as it is, and with good checksums, which reach further.
#include <algorithm>

#include "journal/base.hpp"
#include "journal/entry.hpp"
#include "journal/frame.hpp"
#include "journal/quick_fold.hpp"

using namespace plugbay;
using namespace plugbay::journal;

namespace {

std::string resealed(std::string segment) {
  for (std::size_t offset = segment_header_size; offset < segment.size();) {
    const std::size_t size = claimed_size(std::string_view(segment).substr(offset));
    if (size == 0 || size > segment.size() - offset - frame_header_size) break;
    seal_frame(segment, offset, size);
    offset += frame_size(size);
  }
  return segment;
}

// Each record is a length and its bytes, then zeros so that it does not end too soon.
std::string framed(std::string_view records) {
  constexpr std::size_t padding = 128;
  std::string segment(segment_header_size, '\0');
  write_segment_header(segment);
  while (records.size() > 1) {
    const std::string_view record = records.substr(1, static_cast<unsigned char>(records[0]));
    records.remove_prefix(record.size() + 1);
    const std::size_t offset = segment.size();
    segment.resize(offset + frame_size(record.size() + padding));
    record.copy(&segment[offset + frame_header_size], record.size());
    seal_frame(segment, offset, record.size() + padding);
  }
  return segment;
}

void read(std::string_view segment, kernel::Past start = {}) {
  const auto store = memory_store();
  std::ranges::copy(segment, store->open({1, 1}, segment.size(), 0).begin());
  Reader stored(*store, {});
  QuickFold quick(start);
  quick.read(stored);
  std::move(quick).finish();
  Fold fold(std::move(start));
  for (Reader reader(*store, {}); const auto record = reader.next();) {
    fold.add(*record);
    if (!record->is<Accepted>()) continue;
    const plugbay_message message = record->as<Accepted>().message;
    to_text(to_json(message));
    summary(message);
  }
  Base::decoded(Base{0, std::move(fold.past)}.encoded());
}

bool succeeds(const auto& attempt) {
  try {
    attempt();
    return true;
  } catch (const Error&) {
    return false;  // a refusal is a right answer
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string input(reinterpret_cast<const char*>(data), size);
  succeeds([&] { read(input); });
  succeeds([&] { read(resealed(input)); });
  succeeds([&] { read(framed(input)); });
  succeeds([&] { read(framed(input.substr(size / 2)), Base::decoded(resealed(input)).past); });
  return 0;
}
