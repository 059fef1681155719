#include "manifest/source_text.hpp"

#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/regex.hpp>
#include <optional>
#include <vector>

#include "text/text.hpp"

namespace plugbay::manifest {
namespace {

std::string from_utf16(std::string_view bytes, bool little_endian, Problems& problems) {
  std::u16string units;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const auto low = static_cast<unsigned char>(bytes[little_endian ? i : i + 1]);
    const auto high = static_cast<unsigned char>(bytes[little_endian ? i + 1 : i]);
    units += static_cast<char16_t>(high << 8U | low);
  }
  try {
    return utf8::utf16to8(units);
  } catch (const utf8::exception&) {
    problems.fail({1, 1}, "the file is not valid UTF-16; save it as UTF-8");
  }
}

Position position_of(std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  return {static_cast<int>(std::ranges::count(before, '\n')) + 1,
          static_cast<int>(offset - (before.rfind('\n') + 1)) + 1};
}

std::vector<std::string_view> lines_of(std::string_view text, int last) {
  std::vector<std::string_view> lines;
  while (!text.empty() && std::ssize(lines) < last) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), lines.back().size() + 1));
  }
  return lines;
}

// The column of a quote that begins a value on this line and does not end on it.
std::optional<std::size_t> open_quote(std::string_view line) {
  char previous = ':';
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (c == '#' && (i == 0 || line[i - 1] == ' ')) break;
    if ((c == '"' || c == '\'') &&
        std::string_view(":-[{,").find(previous) != std::string_view::npos) {
      const std::size_t start = i;
      for (++i; i < line.size() && line[i] != c; ++i) {
        if (c == '"' && line[i] == '\\') ++i;
      }
      if (i >= line.size()) return start;
    }
    if (c != ' ') previous = c;
  }
  return std::nullopt;
}

std::string hint_for(std::string_view line, const std::string& message) {
  static const boost::regex variable_in_flow(R"([\[{,]\s*([^"':,]*:\s*)?\$\{)");
  if (message.starts_with("unknown escape") ||
      message.starts_with("bad character found while scanning hex")) {
    return "; a backslash is special in double quotes, so use single quotes";
  }
  if (boost::regex_search(std::string(line.substr(0, 1000)), variable_in_flow)) {
    return "; inside [ ] or { }, put \"${NAME}\" in quotes";
  }
  if (message.find("anchor") != std::string::npos || message.find("alias") != std::string::npos) {
    return "; text that begins with * or & needs quotes";
  }
  if (message.starts_with("end of map flow")) return "; a { is not closed, or a comma is missing";
  if (message.starts_with("end of sequence flow"))
    return "; a [ is not closed, or a comma is missing";
  if (message.starts_with("illegal map value") || message.starts_with("end of")) {
    return "; check the indentation, and put text that holds \": \" in quotes";
  }
  return "";
}

}  // namespace

std::string decode(std::string_view bytes, Problems& problems) {
  const bool is_utf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  std::string text =
      is_utf16 ? from_utf16(bytes, bytes[0] == '\xff', problems) : std::string(bytes);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  boost::replace_all(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  const auto invalid =
      std::min(utf8::find_invalid(text.begin(), text.end()), std::ranges::find(text, '\0'));
  if (invalid != text.end()) {
    problems.fail(position_of(text, static_cast<std::size_t>(invalid - text.begin())),
                  "the file is not UTF-8 text; save it as UTF-8");
  }
  return text;
}

void explain_syntax_error(std::string_view text, Position where, const std::string& message,
                          Problems& problems) {
  const std::vector<std::string_view> lines = lines_of(text, where.line);
  const auto is_content = [](std::string_view line) {
    const std::string_view rest = text::trimmed(line);
    return !rest.empty() && !rest.starts_with('#') && !rest.starts_with("---") &&
           !rest.starts_with('%');
  };
  const auto at = [&lines](const std::string_view& line, std::size_t column) {
    return Position{static_cast<int>(&line - lines.data()) + 1, static_cast<int>(column) + 1};
  };
  // Back from the error, since the nearest suspect is the likeliest.
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    if (!is_content(*line)) continue;
    const std::string_view indent = line->substr(0, line->find_first_not_of(" \t\xc2\xa0"));
    if (const std::size_t tab = indent.find('\t'); tab != std::string_view::npos) {
      problems.fail(at(*line, tab), "a tab is used for indentation; YAML allows only spaces");
    }
    if (const std::size_t space = indent.find("\xc2\xa0"); space != std::string_view::npos) {
      problems.fail(at(*line, space),
                    "a no-break space is used for indentation; retype it as a plain space");
    }
    if (const std::size_t colon = line->find(":\xc2\xa0"); colon != std::string_view::npos) {
      problems.fail(at(*line, colon + 1),
                    "a no-break space follows the colon; retype it as a plain space");
    }
    if (line->starts_with("```")) {
      problems.fail(at(*line, 0), "this line is a Markdown fence, not YAML; delete it");
    }
    if (const auto quote = open_quote(*line)) {
      problems.fail(at(*line, *quote),
                    fmt::format("the quote {} opened here is not closed", (*line)[*quote]));
    }
  }
  const auto first = std::ranges::find_if(lines, is_content);
  if (first != lines.end() && first->find_first_not_of(' ') > lines.back().find_first_not_of(' ')) {
    problems.fail(at(*first, 0),
                  fmt::format("the indentation of this first line is deeper than that of line {}; "
                              "top-level keys must line up",
                              lines.size()));
  }
  where.line = std::clamp(where.line, 1, std::max(1, static_cast<int>(lines.size())));
  problems.fail(where, message + hint_for(lines.empty() ? "" : lines.back(), message));
}

}  // namespace plugbay::manifest
