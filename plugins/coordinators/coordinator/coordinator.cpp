#include <deque>

#include "coordinators/coordinator/meeting.hpp"

namespace coordination {

class Coordinator {
 public:
  static constexpr auto metadata = R"({
    "description": "Has several agents answer a question together.",
    "protocols": ["reasoner/1", "coordinator/1"], "max_concurrent_tasks": 4096,
    "independent_tasks": true, "ports": {"outputs": ["out", "steps"]},
    "capabilities": {"streaming": true}})";

  plugbay::Config<Settings> config;

  Task<> on_message(plugbay::Context& ctx, const plugbay::Message& question) {
    Meeting meeting(ctx, config, question);
    const std::string session = meeting.setting.session;
    std::string holder = holder_of(session);
    const Reply reply = co_await follow_pattern(meeting, holder);
    if (!session.empty() && !holder.empty()) set_holder(session, holder);
    meeting.voice.answer(reply);
  }

  std::string save() const {
    plugbay::JsonArray all;
    for (const auto& [session, member] : holders_)
      all.emplace_back(plugbay::JsonArray{session, member});
    return plugbay::to_text(std::move(all));
  }

  void restore(std::string_view state) {
    const plugbay::Json all = plugbay::parse_json(state);
    for (const plugbay::Json& each : all.as_array())
      holders_.emplace_back(each.at(0).as_string(), each.at(1).as_string());
  }

 private:
  using Holder = std::pair<std::string, std::string>;  // a session, and the member that has it
  static constexpr std::size_t most_sessions = 10'000;

  Task<Reply> follow_pattern(Meeting& meeting, std::string& holder) const {
    if (config.pattern == "sequential") return sequential(meeting);
    if (config.pattern == "parallel") return parallel(meeting);
    if (config.pattern == "consensus") return consensus(meeting);
    if (config.pattern == "debate") return debate(meeting);
    return config.pattern == "manager" ? manage(meeting) : hand_off(meeting, holder);
  }

  std::string holder_of(const std::string& session) const {
    const auto found = std::ranges::find(holders_, session, &Holder::first);
    return found == holders_.end() ? "" : found->second;
  }

  void set_holder(const std::string& session, const std::string& member) {
    std::erase_if(holders_, [&](const Holder& each) { return each.first == session; });
    if (holders_.size() == most_sessions) holders_.pop_front();
    holders_.emplace_back(session, member);
  }

  std::deque<Holder> holders_;  // the longest unused first
};

}  // namespace coordination

PLUGBAY_AGENT(coordination::Coordinator, "coordinator", "1.0.0")
