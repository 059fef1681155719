#include "manifest/environment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "platform/process.hpp"
#include "text/text.hpp"

namespace plugbay::manifest {
namespace {

bool is_variable_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) {
    return c == '_' || std::isalnum(static_cast<unsigned char>(c)) != 0;
  });
}

// Returns what is wrong with the reference, if anything is.
std::string substitute(std::string_view reference, Expanded& expanded) {
  const std::size_t dash = reference.find(":-");
  const std::string name(reference.substr(0, dash));
  if (!is_variable_name(name) || reference.find("${") != std::string_view::npos) {
    return "a variable is written ${NAME} or ${NAME:-default}; for the characters themselves, "
           "write $${";
  }
  const std::optional<std::string> value = platform::environment_variable(name);
  if (dash != std::string_view::npos && (!value || value->empty())) {
    expanded.text += reference.substr(dash + 2);
    return {};
  }
  if (!value) {
    return fmt::format(
        "the environment variable {0} is not set; set it, or write ${{{0}:-default}}", name);
  }
  if (!text::is_utf8(*value))
    return fmt::format("the environment variable {} is not UTF-8 text", name);
  expanded.text += *value;
  expanded.from_environment.push_back(*value);
  return {};
}

}  // namespace

Expanded expand(const Node& scalar, Problems& problems) {
  Expanded expanded;
  std::string_view rest = scalar.text;
  for (std::size_t start = rest.find("${"); start != std::string_view::npos;
       start = rest.find("${")) {
    expanded.text += rest.substr(0, start);
    if (start > 0 && rest[start - 1] == '$') {
      expanded.text += '{';
      rest.remove_prefix(start + 2);
      continue;
    }
    const std::size_t end = rest.find('}', start);
    const bool closed = end != std::string_view::npos;
    std::string problem =
        substitute(closed ? rest.substr(start + 2, end - start - 2) : "", expanded);
    expanded.has_variables = true;
    if (!problem.empty()) {
      expanded.complete = false;
      problems.add(scalar.where, std::move(problem));
    }
    rest = closed ? rest.substr(end + 1) : "";
  }
  expanded.text += rest;
  return expanded;
}

}  // namespace plugbay::manifest
