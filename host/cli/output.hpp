// Results go to standard output, and the program's own words to standard error.
#pragma once

#include <exception>
#include <plugbay/json.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace plugbay::cli {

// Whoever read standard output has left, as `head` does. There is nothing to say about that.
struct OutputClosed : std::exception {};

void print(std::string_view text);
void print_line(std::string_view text);
// Exact into a pipe or file. On a terminal, control characters are shown instead of obeyed.
void print_content(std::string_view text);
void print_json(const Json& value);
// The first row is the heading.
void print_table(const std::vector<std::vector<std::string>>& rows);
void flush_output();

// Text that Mermaid shows as it is.
std::string mermaid_text(std::string_view text);

void say(std::string_view text);

}  // namespace plugbay::cli
