#pragma once

#include "platform/windows/system.hpp"

namespace plugbay::platform {

// The code that taskkill and the Task Manager give a process.
constexpr DWORD killed_code = 1;

// "an access violation", or empty if the exit code is not one of a fault.
std::string_view fault_name(DWORD code);

// From now on a fault or an abort ends the process at once, with its code and with no dialog.
void end_quietly_on_faults();

// Without telling libraries, whose locks another thread may hold.
[[noreturn]] void end_process(DWORD code);

}  // namespace plugbay::platform
