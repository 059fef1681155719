// One question's dealings with the members.
#pragma once

#include <plugbay/config.hpp>
#include <plugbay/protocols/coordinator.hpp>

namespace coordination {

using plugbay::Task;
using plugbay::reasoner::Reply;

struct Settings {
  std::string pattern;
  std::vector<plugbay::Address> members;
  std::string on_failure = "fail";
  plugbay::Duration timeout = {};
  std::size_t min_answers = 1;
  plugbay::Address judge;
  plugbay::Address model;
  std::string instructions;
  std::optional<std::size_t> rounds;
  std::optional<std::size_t> quorum;
  std::size_t max_steps = 10;

  static void describe(plugbay::Fields<Settings>& fields);
  void check(plugbay::Mistakes& mistakes) const;
  bool skips_failures() const { return on_failure == "skip"; }
};

struct Contribution {
  std::string member;
  std::optional<Reply> reply = {};
  std::string failure = {};
};
using Contributions = std::vector<Contribution>;

class Meeting {
 public:
  Meeting(plugbay::Context& context, const Settings& given, const plugbay::Message& message)
      : ctx(context), settings(given), question(message), voice(context, message) {
    setting = plugbay::reasoner::Setting(message);
    setting.handoff.clear();
  }

  // Fills in its reply; or if the policy lets it be skipped, its failure.
  Task<> ask(Contribution& of, plugbay::Payload payload, bool speaks = false);
  // All at once. The result is in the members' order.
  Task<Contributions> ask_all(
      const std::function<plugbay::Payload(const std::string&)>& payload_for);
  // Throws unless enough have answered.
  void require_answers(const Contributions& all) const;
  Task<Reply> ask_judge(const std::string& brief, const std::string& material);

  plugbay::Context& ctx;
  const Settings& settings;
  const plugbay::Message& question;
  plugbay::reasoner::Voice voice;
  plugbay::reasoner::Setting setting;
};

// Each answer under its member's name.
std::string minutes_of(const Contributions& all);

Task<Reply> sequential(Meeting& meeting);
Task<Reply> parallel(Meeting& meeting);
Task<Reply> consensus(Meeting& meeting);
Task<Reply> debate(Meeting& meeting);
Task<Reply> manage(Meeting& meeting);
// `holder` is the member to begin with, and becomes the one that answers.
Task<Reply> hand_off(Meeting& meeting, std::string& holder);

}  // namespace coordination
