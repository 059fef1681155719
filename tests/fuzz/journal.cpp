// The input is tried as a segment, and as records with good checksums, which reach further.
#include <algorithm>

#include "journal/base.hpp"
#include "journal/entry.hpp"
#include "journal/fold.hpp"
#include "journal/frame.hpp"
#include "journal/reader.hpp"

using namespace plugbay;
using namespace plugbay::journal;

namespace {

std::string framed(std::string_view records, bool as_one) {
  std::string segment(segment_header_size, '\0');
  write_segment_header(segment);
  while (records.size() > 1) {
    const std::string_view record =
        records.substr(1, as_one ? records.size() : 1 + static_cast<unsigned char>(records[0]));
    records.remove_prefix(record.size() + 1);
    const std::size_t offset = segment.size();
    segment.resize(offset + frame_size(record.size()));
    record.copy(&segment[offset + frame_header_size], record.size());
    seal_frame(segment, offset, record.size());
  }
  return segment;
}

void read(std::string_view segment, kernel::Past start) {
  const auto store = memory_store();
  std::ranges::copy(segment, store->open({1, 1}, segment.size()).begin());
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

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const std::string_view input(reinterpret_cast<const char*>(data) + 1, size - 1);
  try {
    if (data[0] % 3 == 0) read(input, {});
    if (data[0] % 3 == 1) read(framed(input, false), {});
    if (data[0] % 3 == 2)
      read(framed(input.substr(input.size() / 2), false), Base::decoded(framed(input, true)).past);
  } catch (const Error&) {
    return 0;  // a refusal is a right answer
  }
  return 0;
}
