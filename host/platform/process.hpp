// This process.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace plugbay::platform {

// The first thing that main does. Returns the command line in UTF-8. From then on the standard
// streams carry bytes unchanged, and a write that fails is an error instead of a death.
std::vector<std::string> begin_program(int argc, char** argv);

int process_id();
std::filesystem::path executable_path();
std::optional<std::string> environment_variable(const std::string& name);
std::optional<std::filesystem::path> find_on_path(const std::string& program);
bool input_is_terminal();
bool output_is_terminal();
// Right after a write to standard output has failed.
bool output_reader_has_gone();
// Zero if standard output is no terminal.
std::size_t terminal_rows();
// The cores that it is allowed to use.
unsigned usable_cores();

std::set<int> thread_ids();
std::uint64_t resident_bytes();
// Gives the heap's free pages back to the system.
void trim_heap();
bool has_mapped(const std::filesystem::path& file);
// Its own program, by a path that still works once the file has been replaced.
std::filesystem::path own_program();

// The first Ctrl-C or SIGTERM runs the action on a thread of its own; the second exits with 1.
void on_termination_signal(std::function<void()> action);

// Flushes the standard streams and ends the process without waiting for its other threads.
[[noreturn]] void exit_now(int code);

}  // namespace plugbay::platform
