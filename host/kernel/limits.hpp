// The kernel's fixed limits and defaults. docs/delivery.md lists them for users.
#pragma once

#include <chrono>
#include <cstddef>

namespace plugbay::kernel::limits {

constexpr std::size_t payload_bytes = 16U << 20U;
constexpr std::size_t metadata_bytes = 64U << 10U;
constexpr std::size_t name_bytes = 255;
constexpr std::size_t reason_bytes = 4096;

constexpr std::size_t mailbox_messages = 1024;
constexpr std::size_t mailbox_bytes = 8U << 20U;
constexpr std::size_t outbox_messages = 131072;
constexpr std::size_t outbox_bytes = 64U << 20U;
constexpr std::size_t stream_window = 64;
constexpr unsigned passed_over = 64;

constexpr unsigned request_depth = 32;
constexpr std::chrono::minutes request_timeout{10};
constexpr std::chrono::seconds stuck_handler{5};

}  // namespace plugbay::kernel::limits
