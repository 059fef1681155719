// Tools: a struct of arguments with a description and a call().
#pragma once

#include <plugbay/fields.hpp>
#include <plugbay/plugin.hpp>

#include <string>
#include <string_view>
#include <type_traits>

namespace plugbay {

// The agent that serves one tool. The host has checked the arguments before it sees them.
template <class Tool>
class ToolAgent {
 public:
  static constexpr bool blocking = requires { requires Tool::blocking; };

  static std::string metadata() {
    JsonObject tool{{"description", Tool::description}, {"schema", Fields<Tool>().schema()}};
    if constexpr (requires { Tool::metadata; }) tool["metadata"] = parse_json(Tool::metadata);
    JsonObject plugin{{"description", Tool::description}, {"role", "tool"}};
    plugin["ports"].emplace_object()["outputs"].emplace_array().emplace_back("out");
    plugin["tools"].emplace_array().emplace_back(std::move(tool));
    if constexpr (requires { Tool::effects; }) plugin["effects"] = Tool::effects;
    if constexpr (requires { Tool::repeatable; }) plugin["repeatable"] = Tool::repeatable;
    if constexpr (requires { Tool::approval; }) plugin["approval"] = Tool::approval;
    return to_text(plugin);
  }

  void on_message(Context& ctx, const Message& msg) const {
    Tool tool = fields_.read(parse_json(msg.text()));
    if constexpr (requires { tool.call(ctx); }) {
      ctx.reply_or_emit(msg, "out", result_of(tool.call(ctx)));
    } else {
      ctx.reply_or_emit(msg, "out", result_of(tool.call()));
    }
  }

 private:
  template <class Result>
  static Payload result_of(const Result& result) {
    if constexpr (std::is_convertible_v<Result, std::string_view>) {
      return std::string(result);
    } else {
      return json(Json(result));
    }
  }

  Fields<Tool> fields_;
};

}  // namespace plugbay

// Exports Type as this library's tool. Use it once, outside any namespace.
#define PLUGBAY_TOOL(Type, name, version) PLUGBAY_AGENT(::plugbay::ToolAgent<Type>, name, version)
