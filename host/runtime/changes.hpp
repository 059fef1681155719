// The ways to change a running system. Each logs what it did, or throws and changes nothing.
#pragma once

#include <set>

#include "runtime/system.hpp"

namespace plugbay::runtime {

// The library of the agents at an address, or of the plugin of that name.
std::filesystem::path library_of(const System& system, std::string_view name);

// With `unless_same`, a file with the bytes of the build that serves is left at that.
ChangeReport reload(System& system, const std::filesystem::path& library,
                    const ChangeOptions& options, bool unless_same);
ChangeReport roll_back(System& system, const std::filesystem::path& library,
                       const ChangeOptions& options);

// `lingering` are autoloaded libraries that are missing, but may be about to come back.
ChangeReport apply(System& system, const std::filesystem::path& manifest_file,
                   const ChangeOptions& options, const std::set<std::filesystem::path>& lingering);
// Looks at the plugin folders again, under the manifest that was last applied.
ChangeReport rescan(System& system, const ChangeOptions& options,
                    const std::set<std::filesystem::path>& lingering);

}  // namespace plugbay::runtime
