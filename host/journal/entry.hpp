// A journaled message as people and programs read it.
#pragma once

#include <plugbay/abi.h>

#include <plugbay/json.hpp>
#include <string>
#include <string_view>

namespace plugbay::journal {

struct DeadLetter;

// "task", "result", "error" or "control".
std::string_view type_name(const plugbay_message& message);
std::string_view content_name(std::int32_t content);
std::string_view priority_name(std::int32_t priority);

// The object that `plugbay log --json` prints.
JsonObject to_json(const plugbay_message& message);
// The same for `dead-letters --json`.
JsonObject to_json(const DeadLetter& letter);

// "FROM -> TO", printable.
std::string route(const plugbay_message& message);

// One short, printable line of its content.
std::string summary(const plugbay_message& message, std::size_t width = 100);

}  // namespace plugbay::journal
