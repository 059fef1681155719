#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "cli/reference.hpp"

namespace plugbay::cli {
namespace {

constexpr std::string_view man_opening = R"(.TH PLUGBAY 1 "" "plugbay {}" "User Commands"
.nh
.ad l
.SH NAME
plugbay \- run AI agents and tools as native plugins
.SH SYNOPSIS
\fBplugbay\fR \fICOMMAND\fR [\fIOPTION\fR...] [\fIARGUMENT\fR...]
.SH DESCRIPTION
Plugbay runs the plugins that a YAML manifest names on a message bus, journals every message, and
swaps in new builds while they run.
\fBrun\fR and \fBdev\fR start a host, and the other commands find it through its state folder.
)";

constexpr std::string_view man_closing = R"(.SH EXIT STATUS
0 for done, 1 for failed, and 2 for bad usage or a bad manifest.
.SH SEE ALSO
The manual and the example manifests are in \fIshare/doc/plugbay\fR, under the prefix that holds
\fIbin/plugbay\fR.
)";

// Text that roff shows as it is, so that it can be pasted into a shell.
std::string roff(std::string text) {
  for (const auto& [plain, escaped] :
       {std::pair{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"~", "\\(ti"}})
    boost::replace_all(text, plain, escaped);
  return "\\&" + text;
}

std::string man_entry(const Parameter& parameter) {
  const std::string names = fmt::format("{}", fmt::join(parameter.names, ", "));
  const bool has_both = !names.empty() && !parameter.placeholder.empty();
  return fmt::format(".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}\n", roff(names), has_both ? " " : "",
                     roff(parameter.placeholder), roff(parameter.help));
}

bool has_option(const Usage& usage, const Parameter& option) {
  return std::ranges::count(usage.options, option.names, &Parameter::names) > 0;
}

std::string man_section(const Usage& command, const Usage& shared) {
  std::string section = ".SS plugbay " + roff(command.name);
  for (const Parameter& argument : command.arguments) {
    const std::string name = argument.placeholder + (argument.is_list ? "..." : "");
    section += argument.is_required ? " " + name : " [" + name + "]";
  }
  section += "\n" + roff(command.summary) + ".\n";
  for (const Parameter& argument : command.arguments) section += man_entry(argument);
  for (const Parameter& option : command.options) {
    if (!has_option(shared, option)) section += man_entry(option);
  }
  section += ".PP\n.EX\n";
  for (const std::string& example : command.examples) section += roff("$ " + example) + "\n";
  return section + ".EE\n";
}

}  // namespace

std::string man_page(const Reference& reference) {
  Usage shared = reference.commands.front();
  for (const Usage& command : reference.commands)
    std::erase_if(shared.options, [&](const auto& option) { return !has_option(command, option); });

  std::string page = fmt::format(man_opening, reference.version) + ".SH OPTIONS\n";
  for (const Parameter& option : reference.program.options) {
    if (!has_option(shared, option)) page += man_entry(option);
  }
  page += ".PP\nEvery command takes these:\n";
  for (const Parameter& option : shared.options) page += man_entry(option);
  page += ".SH COMMANDS\n";
  for (const Usage& command : reference.commands) page += man_section(command, shared);
  return page.append(man_closing);
}

}  // namespace plugbay::cli
