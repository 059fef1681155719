#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace plugbay::platform {

// Says what this thread was doing, or nothing. It runs in a signal handler.
using CrashContext = std::string_view (*)(std::span<char> buffer);

// Writes one line to standard error when the process crashes, or a plugin calls exit; then lets it
// die as it would have. Without a context, it names the library on the stack whose path holds
// `hint`.
void report_crashes(CrashContext context, const char* hint);

// From now on, a crash also adds what `blame` says to this file.
void note_crashes_in(const std::filesystem::path& file, CrashContext blame);

// Gives the calling thread a stack on which to report that its own has overflowed.
void prepare_thread_for_crashes();

}  // namespace plugbay::platform
