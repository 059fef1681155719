#include "manifest/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <plugbay/error.hpp>

#include "manifest/environment.hpp"
#include "text/text.hpp"
#include "text/units.hpp"

namespace plugbay::manifest {

std::optional<bool> as_flag(std::string_view text) {
  const std::string word = text::lower(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return std::nullopt;
}

void Value::complain(const std::string& problem) const {
  problems_.add(where(), fmt::format("{}: {}", key(), problem));
}

std::optional<Word> Value::word() const {
  if (node().kind == Node::Kind::list || node().kind == Node::Kind::map) {
    const bool is_address =
        node().entries.size() == 1 && node().entries[0].value->kind == Node::Kind::scalar;
    complain(is_address
                 ? fmt::format("expected text; for an address, write \"{}:{}\" with no space",
                               node().entries[0].key, node().entries[0].value->text)
                 : "expected text, not a list or mapping");
    return std::nullopt;
  }
  if (node().kind == Node::Kind::null && node().text.empty()) {
    complain("the value is missing");
    return std::nullopt;
  }
  Expanded expanded = expand(node(), problems_);
  if (!expanded.complete) return std::nullopt;
  return Word(std::move(expanded.text), node().where);
}

void Value::each_item(const std::function<void(const Value&)>& visit) const {
  if (node().kind == Node::Kind::null) return;
  for (const NodePtr& item :
       node().kind == Node::Kind::list ? node().items : std::vector{entry_.value}) {
    const Entry entry{key(), item->where, item};
    visit(Value(entry, problems_));
  }
}

std::vector<Word> Value::words() const {
  std::vector<Word> words;
  each_item([&words](const Value& item) {
    if (auto each = item.word()) words.push_back(std::move(*each));
  });
  return words;
}

template <class Parse>
auto Value::parsed(const Parse& parse) const -> std::optional<decltype(parse(""))> {
  const std::optional<Word> typed = word();
  if (!typed) return std::nullopt;
  std::string problem;
  try {
    return parse(text::trimmed(typed->text));
  } catch (const Error& error) {
    problem = error.what();
  }
  complain(problem);
  return std::nullopt;
}

std::optional<bool> Value::flag() const {
  return parsed([](std::string_view typed) {
    if (const auto flag = as_flag(typed)) return *flag;
    throw Error(Status::invalid, text::quoted(typed) + " is neither true nor false");
  });
}

std::optional<std::size_t> Value::count(std::size_t least, std::size_t most) const {
  return parsed([=](std::string_view typed) {
    std::size_t number = 0;
    const auto [end, error] = std::from_chars(typed.begin(), typed.end(), number);
    if (error == std::errc() && end == typed.end() && number >= least && number <= most)
      return number;
    throw Error(Status::invalid, fmt::format("{} is not a whole number from {} to {}",
                                             text::quoted(typed), least, most));
  });
}

std::optional<std::chrono::nanoseconds> Value::duration() const {
  return parsed(text::parse_duration);
}

std::optional<std::uint64_t> Value::size() const {
  return parsed(text::parse_size);
}

std::optional<std::size_t> Value::choice(const std::vector<std::string>& choices) const {
  return parsed([&choices](std::string_view typed) {
    const auto found = std::ranges::find(choices, text::lower(typed));
    if (found != choices.end()) return static_cast<std::size_t>(found - choices.begin());
    throw Error(Status::invalid,
                fmt::format("{} is not one of {}{}", text::quoted(typed), fmt::join(choices, ", "),
                            text::suggestion(typed, choices)));
  });
}

void Value::each_entry(const std::function<void(const Value&)>& visit) const {
  if (node().kind == Node::Kind::list) complain("expected \"key: value\" lines, not a list");
  if (node().kind == Node::Kind::scalar) {
    const bool has_colon = node().text.find(':') != std::string::npos;
    complain(fmt::format("expected \"key: value\" lines, not text{}",
                         has_colon ? "; a colon needs a space after it" : ""));
  }
  for (const Entry& entry : node().entries) visit(Value(entry, problems_));
}

void Value::read_keys(const std::string& owner, const std::vector<Key>& keys) const {
  std::map<const Key*, const Entry*> seen;
  each_entry([&](const Value& value) {
    const auto key = std::ranges::find(keys, text::lower(value.key()), &Key::name);
    if (key == keys.end()) {
      std::vector<std::string> names;
      std::ranges::transform(keys, std::back_inserter(names), &Key::name);
      std::string hint = text::suggestion(value.key(), names);
      if (value.key().find(':') != std::string::npos) hint = "; a colon needs a space after it";
      if (hint.empty()) hint = fmt::format("; its keys are {}", fmt::join(names, ", "));
      problems_.add(value.where(),
                    fmt::format("{} has no key {}{}", owner, text::quoted(value.key()), hint));
    } else if (const auto [first, is_new] = seen.emplace(&*key, &value.entry_); !is_new) {
      problems_.add(value.where(),
                    fmt::format("\"{}\" is written twice, on line {} and line {}", key->name,
                                first->second->where.line, value.where().line));
    } else {
      key->read(value);
    }
  });
}

}  // namespace plugbay::manifest
