#include "tally.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

namespace {

// An agent moves between threads, and each thread's heap may keep this much after a spill.
constexpr std::size_t memory_limit = 12U << 20U;
constexpr std::size_t entry_overhead = 80;
constexpr std::size_t most_runs = 128;

using Header = std::array<std::uint64_t, 2>;  // the count, and the word's length

void check(bool succeeded) {
  if (!succeeded)
    throw std::system_error(errno, std::generic_category(), "cannot use a temporary file");
}

bool comes_later(const Run* a, const Run* b) {
  return a->word > b->word;
}

}  // namespace

Run::Run() : file_(std::tmpfile(), &std::fclose) {
  check(file_ != nullptr);
}

void Run::write(std::string_view text, std::uint64_t times) {
  const Header header{times, text.size()};
  check(std::fwrite(header.data(), sizeof header, 1, file_.get()) == 1 &&
        std::fwrite(text.data(), 1, text.size(), file_.get()) == text.size());
}

void Run::rewind() {
  check(std::fseek(file_.get(), 0, SEEK_SET) == 0);
}

bool Run::read() {
  Header header{};
  if (std::fread(header.data(), sizeof header, 1, file_.get()) != 1) {
    check(std::ferror(file_.get()) == 0);
    return false;
  }
  count = header[0];
  word.resize(header[1]);
  check(std::fread(word.data(), 1, word.size(), file_.get()) == word.size());
  return true;
}

Totals::Totals(std::vector<Run>& runs) {
  for (Run& run : runs) {
    run.rewind();
    if (run.read()) heap_.push_back(&run);
  }
  std::ranges::make_heap(heap_, comes_later);
}

bool Totals::next() {
  if (heap_.empty()) return false;
  word = heap_.front()->word;
  count = 0;
  while (!heap_.empty() && heap_.front()->word == word) {
    std::ranges::pop_heap(heap_, comes_later);
    count += heap_.back()->count;
    if (heap_.back()->read()) {
      std::ranges::push_heap(heap_, comes_later);
    } else {
      heap_.pop_back();
    }
  }
  return true;
}

void Tally::add(std::string_view word, std::uint64_t times) {
  if (const auto known = recent_.find(word); known != recent_.end()) {
    known->second += times;
    return;
  }
  recent_.emplace(word, times);
  recent_bytes_ += word.size() + entry_overhead;
  if (recent_bytes_ >= memory_limit) spill();
}

std::optional<std::string> Tally::saved() const {
  if (!runs_.empty()) return std::nullopt;
  std::vector<std::pair<std::string_view, std::uint64_t>> sorted(recent_.begin(), recent_.end());
  std::ranges::sort(sorted);
  std::string lines;
  for (const auto& [word, count] : sorted)
    (((lines += std::to_string(count)) += ' ') += word) += '\n';
  return lines;
}

void Tally::restore(std::string_view lines) {
  for (std::size_t end = 0; (end = lines.find('\n')) != std::string_view::npos;
       lines.remove_prefix(end + 1)) {
    const std::size_t space = lines.find(' ');
    add(lines.substr(space + 1, end - space - 1), std::stoull(std::string(lines.substr(0, space))));
  }
}

void Tally::spill() {
  std::vector<std::pair<std::string_view, std::uint64_t>> sorted(recent_.begin(), recent_.end());
  std::ranges::sort(sorted);
  Run& run = runs_.emplace_back();
  for (const auto& [word, count] : sorted) run.write(word, count);
  recent_.clear();
  recent_bytes_ = 0;
  if (runs_.size() < most_runs) return;

  Run merged;
  for (Totals all(runs_); all.next();) merged.write(all.word, all.count);
  runs_.clear();
  runs_.push_back(std::move(merged));
}

Totals Tally::totals() {
  spill();
  return Totals(runs_);
}
