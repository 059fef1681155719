#pragma once

#include "runtime/plan.hpp"
#include "runtime/state_folder.hpp"

namespace plugbay::cli {

// A manifest's plan, made without touching its state folder, so a host may be running on it.
struct CheckedManifest {
  explicit CheckedManifest(const std::string& file)
      : problems(file),
        plan(runtime::make_plan(manifest::read_manifest(file, problems), scratch.copies(),
                                problems)) {}

  runtime::StateFolder scratch{std::filesystem::path()};
  manifest::Problems problems;
  runtime::Plan plan;
};

}  // namespace plugbay::cli
