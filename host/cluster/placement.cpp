#include "cluster/placement.hpp"

#include <fmt/format.h>

#include <plugbay/lookup.hpp>

#include "kernel/address.hpp"
#include "kernel/clock.hpp"
#include "kernel/ids.hpp"
#include "platform/files.hpp"
#include "text/text.hpp"

namespace plugbay::cluster {
namespace {

// Each has a queue, and a thread on its node.
constexpr std::size_t most_placed = 1000;

std::string name_at(const manifest::AgentEntry& entry, std::size_t index) {
  return entry.replicas == 1 ? entry.name.text : fmt::format("{}.{}", entry.name.text, index + 1);
}

const std::string& home_at(const manifest::AgentEntry& entry, std::size_t index) {
  return entry.nodes[index % entry.nodes.size()].text;
}

}  // namespace

JsonObject Move::to_json() const {
  return {{"home", home},
          {"node", node},
          {"epoch", epoch},
          {"phase", static_cast<int>(phase)},
          {"cargo", cargo}};
}

Move Move::from_json(const Json& json) {
  const Json& cargo = json_at(json, "cargo");
  return {std::string(text_at(json, "home")), std::string(text_at(json, "node")),
          static_cast<std::uint64_t>(integer_at(json, "epoch")),
          static_cast<Phase>(integer_at(json, "phase")),
          cargo.is_object() ? cargo.get_object() : JsonObject()};
}

Placement::Placement(std::string own, const manifest::Manifest& manifest,
                     const std::filesystem::path& file, manifest::Problems& problems)
    : own_(std::move(own)), file_(file), nodes_(manifest.node_names()), others_(nodes_) {
  if (std::erase(others_, own_) == 0) {
    problems.add(
        {1, 1},
        fmt::format("--node: the manifest has no node {}{}", text::quoted(own_),
                    nodes_.empty() ? "" : fmt::format("; it has {}", fmt::join(nodes_, ", "))));
  }
  if (!manifest.journal.on_disk) problems.add({1, 1}, "a node needs its journal on disk");
  if (manifest.autoload)
    problems.add({1, 1}, "a node cannot autoload, since each agent needs its `node`");
  check(manifest, problems);
  problems.throw_if_any();

  const Json stored = parse_json(platform::read_file(file_).value_or("{}"));
  if (const std::string_view earlier = text_at(stored, "node"); !earlier.empty() && earlier != own_)
    throw Error(Status::invalid, "that state folder belongs to the node " + text::quoted(earlier));
  identity_ = static_cast<std::uint64_t>(integer_at(stored, "identity"));
  if (identity_ == 0) identity_ = kernel::random_bits() >> 1U;
  // By the clock too, in case the folder has been put back from a backup.
  incarnation_ = static_cast<std::uint64_t>(
      std::max(integer_at(stored, "incarnation") + 1, kernel::wall_time() / 1'000'000'000));
  if (const Json& moves = json_at(stored, "moves"); moves.is_object()) {
    for (const auto& [name, move] : moves.get_object()) moves_.emplace(name, Move::from_json(move));
  }
  follow(manifest);
}

void Placement::check(const manifest::Manifest& manifest, manifest::Problems& problems) const {
  if (!std::ranges::is_permutation(manifest.node_names(), nodes_))
    problems.add({1, 1}, "the set of nodes can change only with a restart");
  std::size_t placed = 0;
  for (const manifest::AgentEntry& entry : manifest.agents) {
    const std::string name = text::quoted(entry.name.text);
    if (entry.nodes.empty() && entry.kind == kernel::Kind::agent)
      problems.add(entry.name.where,
                   name + " needs a `node`; only tools and services can run on every one");
    placed += entry.nodes.empty() ? 0 : entry.replicas;
    if (placed > most_placed)
      problems.fail(entry.name.where,
                    fmt::format("this is past the limit of {} instances with a node", most_placed));
    for (std::size_t i = 0; i < (entry.nodes.empty() ? 1 : entry.replicas); ++i) {
      const std::string instance = name_at(entry, i);
      const std::string wanted = entry.nodes.empty() ? "" : home_at(entry, i);
      if (home_of(instance).empty() || wanted == home_of(instance) || wanted == node_of(instance))
        continue;
      problems.add(entry.name.where,
                   name + " cannot change its node while it runs; use `plugbay move`");
      break;
    }
  }
}

void Placement::follow(const manifest::Manifest& manifest) {
  const std::lock_guard lock(mutex_);
  homes_.clear();
  for (const manifest::AgentEntry& entry : manifest.agents) {
    for (std::size_t i = 0; !entry.nodes.empty() && i < entry.replicas; ++i)
      homes_.emplace(name_at(entry, i), home_at(entry, i));
  }
  for (auto& [name, move] : moves_) {
    if (homes_.contains(name) && homes_.at(name) == move.node) move.home = move.node;
  }
  std::erase_if(moves_, [this](const auto& move) {
    const auto home = homes_.find(move.first);
    return home == homes_.end() || home->second != move.second.home ||
           std::ranges::find(nodes_, move.second.node) == nodes_.end();
  });
  save();
}

bool Placement::is_elsewhere(const manifest::AgentEntry& entry, std::size_t index) const {
  if (entry.nodes.empty()) return false;
  const std::optional<Move> move = move_of(name_at(entry, index));
  return move ? move->node != own_ || move->phase == Move::Phase::arriving
              : home_at(entry, index) != own_;
}

std::string Placement::node_of(std::string_view instance) const {
  const std::optional<Move> move = move_of(instance);
  return move ? move->node : home_of(instance);
}

std::string Placement::home_of(std::string_view instance) const {
  const std::lock_guard lock(mutex_);
  const auto home = homes_.find(instance);
  return home != homes_.end() ? home->second : "";
}

std::map<std::string, std::string> Placement::all() const {
  const std::lock_guard lock(mutex_);
  std::map<std::string, std::string> all(homes_.begin(), homes_.end());
  for (const auto& [name, move] : moves_) all[name] = move.node;
  return all;
}

bool Placement::sends(const manifest::Send& send) const {
  const std::string target(kernel::Address(send.to.text).target);
  std::string home = home_of(target);
  if (home.empty()) home = home_of(target + ".1");
  return own_ == (home.empty() ? nodes_.front() : home);
}

std::optional<Move> Placement::move_of(std::string_view instance) const {
  const std::lock_guard lock(mutex_);
  const auto move = moves_.find(instance);
  if (move == moves_.end()) return std::nullopt;
  return Move{move->second.home, move->second.node, move->second.epoch, move->second.phase};
}

std::map<std::string, Move, std::less<>> Placement::moves() const {
  const std::lock_guard lock(mutex_);
  return moves_;
}

void Placement::record(const std::string& instance, const std::optional<Move>& move) {
  const std::lock_guard lock(mutex_);
  auto before = moves_;
  moves_.erase(instance);
  if (move) moves_.emplace(instance, *move);
  try {
    save();
  } catch (...) {
    moves_ = std::move(before);
    throw;
  }
}

void Placement::save() const {
  JsonObject moves;
  for (const auto& [name, move] : moves_) moves[name] = move.to_json();
  const JsonObject all{{"node", own_},
                       {"identity", identity_},
                       {"incarnation", incarnation_},
                       {"moves", std::move(moves)}};
  platform::replace_file(file_, to_text(all), true);
}

}  // namespace plugbay::cluster
