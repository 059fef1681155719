#include "runtime/tool_screen.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <plugbay/payload.hpp>

#include "text/json_syntax.hpp"
#include "text/text.hpp"

namespace plugbay::runtime {

kernel::Result screen_call(const loader::Metadata& plugin, const plugbay_message& call) {
  const std::string_view port = view(call.port);
  auto tool = std::ranges::find(plugin.tools, port, &loader::Tool::name);
  if (port.empty() && plugin.tools.size() > 1) {
    return {Status::invalid,
            fmt::format("it has several tools; name one after a slash, as in {}/{}", view(call.to),
                        plugin.tools.front().name)};
  }
  if (port.empty()) tool = plugin.tools.begin();
  if (tool == plugin.tools.end()) return {};  // an input port that is not a tool

  if (call.content != PLUGBAY_JSON) {
    const std::string error = text::json_syntax_error(view(call.payload));
    if (!error.empty()) return {Status::invalid, "the arguments are not valid JSON: " + error};
  }
  std::vector<std::string> problems;
  for (const auto& violation : tool->arguments.check(parse_json(view(call.payload)))) {
    problems.push_back(violation.text("the arguments"));
  }
  if (problems.empty()) return {};
  return {Status::invalid, fmt::format("bad arguments: {}", fmt::join(problems, "; "))};
}

}  // namespace plugbay::runtime
