// Small helpers for words that people read.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace plugbay::text {

// Escapes control characters and invalid UTF-8, so that the text stays one inert line.
std::string printable(std::string_view text);

// The same, but it keeps line breaks and tabs.
std::string printable_lines(std::string_view text);

// Printable, in double quotes, and cut short if it is long.
std::string quoted(std::string_view text);

// At most `limit` bytes and "...", cut between characters.
std::string shortened(std::string_view text, std::size_t limit);

bool is_utf8(std::string_view text);
std::string with_valid_utf8(std::string_view text);
std::string lower(std::string_view text);
std::string_view trimmed(std::string_view text);

std::string base64(std::string_view bytes);
std::string from_base64(std::string_view text);

// The same in every build and on every machine.
std::uint64_t stable_hash(std::string_view bytes);

// "1 message", "2 messages".
std::string counted(std::uint64_t count, std::string_view noun);

// `; did you mean "x"?` for the closest candidate, or nothing if none is close.
std::string suggestion(std::string_view typed, const std::vector<std::string>& candidates);

}  // namespace plugbay::text
