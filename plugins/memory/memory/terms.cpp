#include "memory/memory/terms.hpp"

#include <utf8proc.h>

#include <array>
#include <memory>
#include <set>

#include "common/text.hpp"

namespace store {
namespace {

enum class Sort { gap, letter, unspaced, symbol };

constexpr std::array<std::pair<char32_t, char32_t>, 9> unspaced_scripts{{
    {0x0E00, 0x0EFF},    // Thai and Lao
    {0x1000, 0x109F},    // Myanmar
    {0x1780, 0x17FF},    // Khmer
    {0x3005, 0x3007},    // marks of iteration
    {0x3040, 0x30FF},    // kana
    {0x3400, 0x9FFF},    // Han
    {0xAC00, 0xD7AF},    // Hangul, whose words carry their particles
    {0xF900, 0xFAFF},    // Han
    {0x20000, 0x3FFFF},  // Han
}};

Sort sort_of(char32_t point) {
  const utf8proc_category_t category = utf8proc_category(static_cast<std::int32_t>(point));
  if (category == UTF8PROC_CATEGORY_SO) return Sort::symbol;
  if (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_NO) return Sort::gap;
  const auto holds = [point](const auto& range) {
    return point >= range.first && point <= range.second;
  };
  return std::ranges::any_of(unspaced_scripts, holds) ? Sort::unspaced : Sort::letter;
}

// Those that people leave out as they type: accents, and the vowel points of Hebrew and Arabic.
bool is_optional_mark(char32_t point) {
  const bool is_in_script =
      (point >= 0x0300 && point <= 0x036F) || (point >= 0x0591 && point <= 0x06ED);
  return point == 0x0640 || (is_in_script && utf8proc_category(static_cast<std::int32_t>(point)) ==
                                                 UTF8PROC_CATEGORY_MN);
}

// One form for full-width, accented and capital letters.
std::u32string folded(std::string_view text) {
  utf8proc_uint8_t* mapped = nullptr;
  const utf8proc_ssize_t size = utf8proc_map(
      reinterpret_cast<const utf8proc_uint8_t*>(text.begin()), std::ssize(text), &mapped,
      static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT |
                                     UTF8PROC_CASEFOLD | UTF8PROC_IGNORE));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> held(mapped, std::free);
  if (size < 0) common::refuse(utf8proc_errmsg(size));
  std::vector<std::int32_t> points;
  utf8::utf8to32(mapped, mapped + size, std::back_inserter(points));
  std::erase_if(points, is_optional_mark);
  const utf8proc_ssize_t composed =
      utf8proc_normalize_utf32(points.data(), std::ssize(points), UTF8PROC_COMPOSE);
  return {points.begin(), points.begin() + composed};
}

void each_term(std::string_view text, bool is_query, const auto& take) {
  const std::u32string points = folded(text);
  const auto take_points = [&](std::u32string_view some, std::string_view suffix = {}) {
    std::string term;
    utf8::utf32to8(some.begin(), some.end(), std::back_inserter(term));
    take(term.append(suffix));
  };
  for (std::u32string_view rest = points; !rest.empty();) {
    const Sort sort = sort_of(rest[0]);
    std::size_t size = 1;
    while (size < rest.size() && sort != Sort::symbol && sort_of(rest[size]) == sort) ++size;
    const std::u32string_view run = rest.substr(0, size);
    rest.remove_prefix(size);
    if (sort == Sort::symbol) take_points(run);
    // C++ and C# are not C.
    if (sort == Sort::letter && size == 1 && (rest.starts_with(U"++") || rest.starts_with(U'#'))) {
      take_points(run, rest[0] == U'#' ? "sharp" : "plusplus");
    } else if (sort == Sort::letter) {
      take_points(run);
    }
    for (std::size_t at = 0; sort == Sort::unspaced && at < size; ++at) {
      // A word of one letter hides in a longer run, but Thai's and the like's letters say nothing.
      if (!is_query || size == 1 || run[at] >= 0x3400) take_points(run.substr(at, 1));
      if (at + 1 < size) take_points(run.substr(at, 2));
    }
  }
}

}  // namespace

std::string terms_to_index(std::string_view text) {
  std::string all;
  each_term(text, false, [&all](const std::string& term) { all.append(term) += ' '; });
  return all;
}

std::vector<std::string> terms_to_seek(std::string_view query) {
  std::vector<std::string> terms;
  std::set<std::string> seen;
  each_term(query, true, [&](const std::string& term) {
    if (seen.insert(term).second) terms.push_back('"' + term + '"');
  });
  return terms;
}

}  // namespace store
