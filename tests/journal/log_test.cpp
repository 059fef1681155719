#include <fstream>

#include "journal/log.hpp"
#include "journal/reader.hpp"
#include "support/harness.hpp"

using namespace plugbay;
using namespace plugbay::journal;
using namespace plugbay::test;

namespace {

Handled numbered(std::uint64_t number) {
  return {{plugbay_id{0, number}, "some agent"}};
}

struct Reading {
  std::vector<std::uint64_t> numbers;
  Strings notices;

  explicit Reading(const Source& source) {
    Reader reader(source, {.notice = [this](const std::string& text) { notices.push_back(text); }});
    while (const auto record = reader.next()) numbers.push_back(record->as<Handled>().message.low);
  }
};

// A log of three records, and the bytes of its one file.
struct SmallLog {
  TemporaryFolder folder;
  std::filesystem::path file = folder.path / SegmentId{1, 1}.file_name();
  std::size_t record_size = frame_size(encode(numbered(0), CountingSink()).size);
  std::string bytes;

  SmallLog() {
    Log log(disk_store(folder.path), {1, 0}, 1U << 20U, nullptr);
    for (std::uint64_t i = 1; i <= 3; ++i) log.append(numbered(i));
    log.close();
    bytes = platform::read_file(file).value();
  }

  Reading read_as(std::string_view content) const {
    platform::write_private_file(file, content);
    return Reading(*disk_store(folder.path));
  }
};

}  // namespace

TEST_CASE("a log stays within its cap, trims only what has been kept, and shows that it did") {
  struct Counting final : Keeper {
    std::uint64_t kept = 0;

    void prepare(std::uint64_t) override {}
    bool has_kept(std::uint64_t index) override { return index <= kept; }
  };
  constexpr std::uint64_t keep = 64U << 10U;
  const TemporaryFolder folder;
  Counting keeper;
  Log log(disk_store(folder.path), {1, 0}, keep, &keeper);
  for (std::uint64_t i = 1; i <= 10'000; ++i) log.append(numbered(i));
  CHECK(Reading(log).numbers.size() == 10'000);

  keeper.kept = UINT64_MAX;
  for (std::uint64_t i = 10'001; i <= 20'000; ++i) log.append(numbered(i));
  std::uint64_t size = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder.path))
    size += file.file_size();
  CHECK(size <= keep);
  const Reading reading(log);
  CHECK(reading.numbers.back() == 20'000);
  CHECK(mentions(reading.notices.at(0), "trimmed"));
}

TEST_CASE("a log cut at any byte of its last record gives the whole ones, and reports the tail") {
  const SmallLog log;
  const std::size_t last = log.bytes.size() - log.record_size;
  for (std::size_t cut = last + 1; cut < log.bytes.size(); ++cut) {
    for (const std::size_t zeros : {0, 4096}) {
      const Reading reading = log.read_as(log.bytes.substr(0, cut) + std::string(zeros, '\0'));
      CHECK(reading.numbers == std::vector<std::uint64_t>{1, 2});
      CHECK(mentions(reading.notices.at(0), "byte " + std::to_string(last)));
    }
  }
  CHECK(log.read_as(log.bytes + std::string(4096, '\0')).notices.empty());
}

TEST_CASE("damage to any byte of a middle record is an error with its place") {
  const SmallLog log;
  const std::size_t second = segment_header_size + log.record_size;
  for (std::size_t at = second; at < second + log.record_size; ++at) {
    std::string damaged = log.bytes;
    damaged[at] = static_cast<char>(damaged[at] ^ 0x10);
    CHECK(mentions(failure_of([&] { log.read_as(damaged); }).what(),
                   "damaged at byte " + std::to_string(second)));
  }
}

TEST_CASE("a later format version is refused by name") {
  SmallLog log;
  log.bytes[segment_magic.size()] = 9;
  CHECK(mentions(failure_of([&] { log.read_as(log.bytes); }).what(), "format version 9"));
}

TEST_CASE("a reader follows a log that is being written, across segments") {
  constexpr std::uint64_t count = 50'000;
  const TemporaryFolder folder;
  Log log(disk_store(folder.path), {1, 0}, 1U << 30U, nullptr);
  const std::jthread writer([&log] {
    for (std::uint64_t i = 1; i <= count; ++i) log.append(numbered(i));
  });
  const auto store = disk_store(folder.path);
  Reader reader(*store, {.live = true});
  std::uint64_t last = 0;
  CHECK(eventually([&] {
    while (const auto record = reader.next()) REQUIRE(record->as<Handled>().message.low == ++last);
    return last == count;
  }));
}

TEST_CASE("a message is in the journal before its receiver sees it") {
  const TemporaryFolder folder;
  const auto is_on_disk = [&folder](Context& ctx, const Message& msg) {
    const auto store = disk_store(folder.path / "journal");
    Reader reader(*store, {.live = true});
    bool found = false;
    while (const auto record = reader.next()) {
      found = found ||
              (record->is<Accepted>() && Id(record->as<Accepted>().message.origin.id) == msg.id());
    }
    ctx.reply(msg, found ? "yes" : "no");
  };
  CHECK(started(quiet().state_dir(folder.path).agent("a", handler(is_on_disk)))
            .ask("a", "x")
            .text() == "yes");
}
