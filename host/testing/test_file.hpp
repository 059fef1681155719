// Tests written in YAML. docs/testing.md describes the file.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <variant>

#include "manifest/manifest.hpp"

namespace plugbay::testing {

constexpr std::string_view dead_letter_kind = "dead-letter";

// A message fits if it has all that is set.
struct Pattern {
  std::optional<std::string> from;
  std::optional<std::string> to;
  std::optional<std::string> kind;
  std::optional<std::string> name;
  std::optional<std::string> payload;
  std::optional<std::string> contains;
  bool payload_is_json = false;

  bool fits_payload(std::string_view text) const;
  std::string text() const;
};

// How a stand-in answers a request that fits.
struct Rule {
  Pattern when;
  manifest::Send reply;
  std::optional<std::string> error;
  bool once = false;
};

struct Post {
  manifest::Send message;
  bool is_request = false;
};
struct Advance {
  Duration time;
};
struct Expect {
  Pattern pattern;
  bool is_absent = false;
};

struct Decide {
  std::string agent;
  bool approves = false;
};

struct Step {
  manifest::Position where;
  std::variant<Post, Advance, Expect, Decide> action;
};

struct Test {
  std::string name;
  manifest::Position where;
  std::map<std::string, std::vector<Rule>> stand_ins;
  std::vector<manifest::AgentEntry> other_plugins;  // stand-ins too
  std::vector<Step> steps;
};

struct TestFile {
  std::filesystem::path path;
  std::filesystem::path manifest;  // empty if the file names none
  std::vector<Test> tests;
};

// Throws every mistake at once.
TestFile read_test_file(const std::filesystem::path& path);

}  // namespace plugbay::testing
