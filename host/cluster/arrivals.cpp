#include "cluster/arrivals.hpp"

#include "platform/files.hpp"
#include "wire/codec.hpp"

namespace plugbay::cluster {
namespace {

using Stored = std::vector<std::pair<std::string, kernel::Arrived>>;

void stored_fields(auto& codec, auto& lanes) {
  codec.list(lanes, [&codec](auto& lane) {
    codec.bytes(lane.first);
    kernel::Arrived::fields(codec, lane.second);
  });
}

}  // namespace

Arrivals::Arrivals(std::filesystem::path file, const kernel::Past& past) : file_(std::move(file)) {
  Stored all;
  if (const std::optional<std::string> bytes = platform::read_file(file_)) {
    wire::Decoder in(*bytes);
    stored_fields(in, all);
  }
  all.insert(all.end(), past.arrivals.begin(), past.arrivals.end());
  std::ranges::stable_sort(all, {}, [](const auto& lane) { return lane.second.stamp; });
  for (const auto& [lane, arrived] : all) {
    for (const Id message : arrived.latest) add(lane, arrived.stamp, message);
  }
  save();
}

// An older parcel is one that was held up on its way, or that the server has brought back.
bool Arrivals::has(const std::string& name, std::uint64_t stamp, Id message) {
  const std::lock_guard lock(mutex_);
  const Lane& lane = lanes_[name];
  return stamp < lane.stamp || lane.known.contains(message);
}

void Arrivals::add(const std::string& name, std::uint64_t stamp, Id message) {
  const std::lock_guard lock(mutex_);
  Lane& lane = lanes_[name];
  if (lane.known.insert(message).second) lane.known.erase(lane.add(stamp, message));
  lane.stamp = std::max(lane.stamp, stamp);
}

void Arrivals::save() {
  const std::lock_guard lock(mutex_);
  wire::Encoder out{wire::StringSink()};
  stored_fields(out, lanes_);
  platform::replace_file(file_, out.sink.bytes, true);
}

}  // namespace plugbay::cluster
