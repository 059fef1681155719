// Keeping things to the user who runs this process.
#pragma once

#include "platform/windows/system.hpp"

namespace plugbay::platform {

// For a new object that nobody else may open. What is made in such a folder inherits that.
SECURITY_ATTRIBUTES* owner_only();
void restrict_to_owner(const std::filesystem::path& folder);

bool is_own_folder(const std::filesystem::path& folder);
bool is_own_process(DWORD id);

// 128 bits in hexadecimal, for a name that nobody can take first.
std::string unguessable_name();

}  // namespace plugbay::platform
