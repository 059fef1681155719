// The system's own header, and what every use of it needs: wide text, handles and errors.
#pragma once

#ifndef NOMINMAX
#define NOMINMAX
#endif
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "platform/descriptor.hpp"

namespace plugbay::platform {

std::wstring wide(std::string_view text);
std::string narrow(std::wstring_view text);

// Absolute, and in the form that is not held to 260 characters.
std::wstring long_path(const std::filesystem::path& path);

// The system's words for an error, in UTF-8.
std::string error_text(DWORD error);
[[noreturn]] void fail(std::string_view doing, const std::filesystem::path& path, DWORD error);
[[noreturn]] void fail(std::string_view doing, const std::filesystem::path& path);
[[noreturn]] void fail(std::string_view doing, const char* what);

// Some calls fail with null, and some with INVALID_HANDLE_VALUE.
inline Descriptor owned(HANDLE handle) {
  return Descriptor(handle == INVALID_HANDLE_VALUE ? nullptr : handle);
}

// It stays set once it has been set.
Descriptor new_event();

inline bool is_signalled(const Descriptor& object) {
  return ::WaitForSingleObject(object.get(), 0) == WAIT_OBJECT_0;
}

// As much of a size as one read or write should be asked for.
inline DWORD one_step(std::size_t size) {
  return static_cast<DWORD>(std::min<std::size_t>(size, 16U << 20U));
}

// The module that holds an address, or null.
HMODULE module_at(const void* address);

}  // namespace plugbay::platform
