#pragma once

#include "platform/windows/security.hpp"

namespace plugbay::platform {

constexpr DWORD share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

// Others can still write, move and delete it, unless `sharing` says otherwise. A new one is
// private.
Descriptor open_file(const std::filesystem::path& path, DWORD access,
                     DWORD disposition = OPEN_EXISTING, DWORD sharing = share_all);
// Right after that has failed.
bool was_missing();

// Tells a file from all others, whatever its name. Empty on failure.
std::string identity(const Descriptor& file);

// Hands the file what this process has written to it through memory.
void flush_view_of(const Descriptor& file, const std::filesystem::path& path);

}  // namespace plugbay::platform
