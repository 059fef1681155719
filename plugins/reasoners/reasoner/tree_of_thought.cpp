// A beam search. Each kept path gets several next steps; the model scores each, and the best go on.
#include <cstdlib>
#include <plugbay/group.hpp>

#include "common/text.hpp"
#include "reasoners/reasoner/strategies.hpp"

namespace reasoning {
namespace {

constexpr double best_score = 10;

struct Path {
  std::string name;  // such as "2.1"
  std::string steps;
  std::optional<double> score = {};
};

// The number after the last "score", or else the first number.
std::optional<double> score_in(const std::string& verdict) {
  const std::size_t label = common::lower(verdict).rfind("score");
  std::size_t digits = verdict.find_first_of("0123456789", label == std::string::npos ? 0 : label);
  if (digits == std::string::npos) digits = verdict.find_first_of("0123456789");
  if (digits == std::string::npos) return std::nullopt;
  const double score = std::strtod(&verdict[digits], nullptr);
  return score <= best_score ? std::optional(score) : std::nullopt;
}

Task<> grow(const Work& work, Path& path, std::size_t branch) {
  const std::string so_far =
      path.steps.empty() ? "" : "The reasoning so far:\n" + path.steps + "\n";
  const Task<std::string> proposing = work.thinker.complete(work.with(
      so_far +
      "Propose the single next step towards the answer, and carry it out briefly. This is "
      "proposal " +
      std::to_string(branch) + " of " + std::to_string(work.settings.branches) +
      "; the later the proposal, the less obvious its approach should be."));
  const std::string thought = co_await proposing;
  path.steps += "- " + thought + "\n";

  const Task<std::string> scoring =
      work.thinker.complete(work.with("Someone reasons like this:\n" + path.steps +
                                      "\nRate how likely this is to lead to the right answer, from "
                                      "0 to 10. End with \"Score: N\"."));
  const std::string verdict = co_await scoring;
  path.score = score_in(verdict);
  work.voice.step("thought",
                  {{"path", path.name},
                   {"text", thought},
                   {"score", path.score ? plugbay::Json(*path.score) : plugbay::Json()}});
  work.voice.aside("thought", path.name + " (" +
                                  (path.score ? plugbay::to_text(*path.score) : "no score") + ") " +
                                  thought + "\n");
}

void prune(const Work& work, std::vector<Path>& paths) {
  std::ranges::stable_sort(paths, std::greater(), &Path::score);
  plugbay::JsonArray kept;
  plugbay::JsonArray dropped;
  for (const Path& path : paths)
    (kept.size() < work.settings.keep ? kept : dropped).emplace_back(path.name);
  paths.resize(kept.size());
  work.voice.step("prune", {{"kept", kept}, {"dropped", dropped}});
}

}  // namespace

Task<Reply> tree_of_thought(const Work& work) {
  std::vector<Path> beam(1);
  for (std::size_t level = 0; level < work.settings.depth; ++level) {
    std::vector<Path> next;
    next.reserve(beam.size() * work.settings.branches);  // since each growth holds on to its path
    plugbay::Group growing(work.ctx);
    for (const Path& path : beam) {
      for (std::size_t branch = 1; branch <= work.settings.branches; ++branch) {
        next.push_back({path.name + (level == 0 ? "" : ".") + std::to_string(branch), path.steps});
        growing.start(grow(work, next.back(), branch));
      }
    }
    co_await growing.all();
    prune(work, next);
    beam = std::move(next);
  }
  const Task<std::string> answering =
      work.thinker.complete(work.with("The best reasoning that was found:\n" + beam.front().steps +
                                      "\nNow give your final answer alone."),
                            work.settings.answer_schema, work.aloud());
  std::string answer = co_await answering;
  co_return work.conclude(std::move(answer));
}

}  // namespace reasoning
