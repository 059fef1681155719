// Results go to standard output, and the program's own words to standard error.
#pragma once

#include <exception>
#include <plugbay/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/reporter.hpp"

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
void complain(std::string_view text);
// Mistakes in a file, each on a line that begins with its place.
void list_mistakes(std::string_view lines);
// From now on, those three write JSON lines, as this log does.
void speak_json();
kernel::LogSink json_log(kernel::Level least);

}  // namespace plugbay::cli
