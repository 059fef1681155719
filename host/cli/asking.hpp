#pragma once

#include <functional>

#include "cli/message_options.hpp"

namespace plugbay::cli {

// Given a message that waits for approval, as `plugbay approvals --json` lists it.
using OnApproval = std::function<void(const Json&)>;

// Its route, and its payload in full, made inert.
std::string approval_text(const Json& approval);
void tell_how_to_approve(const Json& approval);

// Sends a request and prints its reply.
void ask_and_print(const Target& target, const MessageOptions& options, std::string_view payload,
                   bool stream, const OnApproval& on_approval = tell_how_to_approve);

}  // namespace plugbay::cli
