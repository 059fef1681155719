#include "text/text.hpp"

#include <fmt/format.h>
#include <utf8.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <boost/beast/core/detail/base64.hpp>
#include <iterator>
#include <numeric>

namespace plugbay::text {
namespace {

// Counts a swap of neighbours as one edit, since that is how people mistype.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> before(b.size() + 1);
  std::vector<std::size_t> last(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(last.begin(), last.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
    before.swap(last);
    last.swap(row);
  }
  return last.back();
}

void append_printable(std::string& out, std::string_view valid) {
  for (const char* next = valid.begin(); next != valid.end();) {
    const char* const start = next;
    const std::uint32_t code = utf8::unchecked::next(next);
    if (code == '\n') {
      out += "\\n";
    } else if (code == '\t') {
      out += "\\t";
    } else if (code < 0x20 || (code >= 0x7f && code < 0xa0)) {
      out += fmt::format("\\x{:02x}", code);
    } else {
      out.append(start, next);
    }
  }
}

}  // namespace

std::string printable_lines(std::string_view text) {
  std::string out;
  for (std::size_t end = 0; (end = text.find_first_of("\n\t")) != std::string_view::npos;
       text.remove_prefix(end + 1)) {
    out += printable(text.substr(0, end)) + text[end];
  }
  return out + printable(text);
}

std::string printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const auto valid =
        static_cast<std::size_t>(utf8::find_invalid(text.begin(), text.end()) - text.begin());
    append_printable(out, text.substr(0, valid));
    if (valid == text.size()) break;
    out += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[valid]));
    text.remove_prefix(valid + 1);
  }
  return out;
}

std::string quoted(std::string_view text) {
  return '"' + printable(shortened(text, 120)) + '"';
}

std::string shortened(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return std::string(text);
  while (limit > 0 && (static_cast<unsigned char>(text[limit]) & 0xc0U) == 0x80) --limit;
  return std::string(text.substr(0, limit)) + "...";
}

bool is_utf8(std::string_view text) {
  return utf8::is_valid(text.begin(), text.end());
}

std::string with_valid_utf8(std::string_view text) {
  std::string out;
  utf8::replace_invalid(text.begin(), text.end(), std::back_inserter(out));
  return out;
}

std::string lower(std::string_view text) {
  std::string out(text);
  for (char& c : out) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return out;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const std::size_t first = text.find_first_not_of(space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::string base64(std::string_view bytes) {
  namespace codec = boost::beast::detail::base64;
  std::string encoded(codec::encoded_size(bytes.size()), '\0');
  encoded.resize(codec::encode(encoded.data(), bytes.data(), bytes.size()));
  return encoded;
}

std::string from_base64(std::string_view text) {
  namespace codec = boost::beast::detail::base64;
  std::string bytes(text.size(), '\0');
  bytes.resize(codec::decode(bytes.data(), text.data(), text.size()).first);
  return bytes;
}

std::uint64_t stable_hash(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string suggestion(std::string_view typed, const std::vector<std::string>& candidates) {
  const std::string wanted = lower(typed.substr(0, 200));
  std::size_t best = std::clamp<std::size_t>(wanted.size() / 3, 1, 3) + 1;
  const std::string* closest = nullptr;
  for (const std::string& candidate : candidates) {
    if (candidate.size() >= wanted.size() + best || wanted.size() >= candidate.size() + best) {
      continue;
    }
    const std::size_t distance = edit_distance(wanted, lower(candidate));
    if (distance < best) {
      best = distance;
      closest = &candidate;
    }
  }
  return closest != nullptr ? "; did you mean " + text::quoted(*closest) + "?" : "";
}

}  // namespace plugbay::text
