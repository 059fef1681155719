// What a model may call, under names that every provider accepts.
#pragma once

#include <plugbay/protocols/coordinator.hpp>
#include <plugbay/protocols/model.hpp>

namespace agency {

class Toolbox {
 public:
  enum class Kind { tool, agent, handoff };
  struct Entry {
    Kind kind;
    std::string address;
    plugbay::JsonObject fixed = {};  // arguments that are not the model's to choose
  };

  // Its tools; or if it has none, the agent itself.
  void add(const plugbay::Profile& owner);
  void add(const plugbay::Profile& owner, plugbay::tool::Offer offer, plugbay::JsonObject fixed);
  void add_handoff(const plugbay::reasoner::Colleague& colleague);

  const std::vector<plugbay::tool::Offer>& offers() const { return offers_; }
  // Throws if the model has made the name up.
  const Entry& find(std::string_view name) const;
  std::optional<plugbay::coordinator::Handoff> handoff_in(
      const std::vector<plugbay::model::ToolCall>& calls) const;
  plugbay::Task<std::string> call(plugbay::Context& ctx,
                                  const plugbay::model::ToolCall& call) const;

  plugbay::Duration timeout = {};

 private:
  void add(plugbay::tool::Offer offer, Entry entry);

  std::vector<plugbay::tool::Offer> offers_;
  std::vector<Entry> entries_;
};

}  // namespace agency
