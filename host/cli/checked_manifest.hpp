#pragma once

#include "platform/process.hpp"
#include "runtime/libraries.hpp"
#include "runtime/plan.hpp"
#include "runtime/state_folder.hpp"

namespace plugbay::cli {

// A manifest's plan, made without touching its state folder, so a host may be running on it.
struct CheckedManifest {
  explicit CheckedManifest(const std::string& file,
                           const std::function<void(manifest::Manifest&)>& amend = {}) {
    manifest::Problems problems(file);
    manifest::Manifest manifest = manifest::read_manifest(file, problems);
    if (amend) amend(manifest);
    runtime::Libraries libraries;
    runtime::Resolver resolver(libraries, {scratch.copies(), platform::own_program()},
                               runtime::Plugin::Look::in_child);
    resolver.tries_out = false;
    resolver.resolve(manifest, problems);
    resolver.autoload(manifest, {}, [&problems](const std::string& why) { problems.add({}, why); });
    plan = runtime::make_plan(manifest, libraries, problems);
  }

  runtime::StateFolder scratch{std::filesystem::path()};
  runtime::Plan plan;
};

}  // namespace plugbay::cli
