#include "common/agency/toolbox.hpp"

#include "common/text.hpp"

namespace agency {
namespace {

using plugbay::Json;
using plugbay::JsonObject;
using plugbay::tool::Offer;

constexpr std::size_t longest_name = 64;

Json schema_of_one_text(const char* key, const char* description) {
  JsonObject schema{{"type", "object"}};
  schema["properties"].emplace_object()[key] =
      JsonObject{{"type", "string"}, {"description", description}};
  schema["required"].emplace_array().emplace_back(key);
  return schema;
}

Json arguments_of(const plugbay::model::ToolCall& call) try {
  return common::trimmed(call.arguments).empty() ? JsonObject()
                                                 : plugbay::parse_json(call.arguments);
} catch (const plugbay::Error& error) {
  common::refuse(std::string("the arguments are ") + error.what());
}

}  // namespace

void Toolbox::add(Offer offer, Entry entry) {
  for (char& c : offer.name)
    c = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '-' ? c : '_';
  const std::string stem = offer.name.substr(0, longest_name);
  offer.name = stem;
  for (int number = 2; std::ranges::find(offers_, offer.name, &Offer::name) != offers_.end();
       ++number)
    offer.name = stem.substr(0, longest_name - 8) + "_" + std::to_string(number);
  offers_.push_back(std::move(offer));
  entries_.push_back(std::move(entry));
}

void Toolbox::add(const plugbay::Profile& owner, Offer offer, JsonObject fixed) {
  for (const auto& argument : fixed)
    offer.schema.at("properties").as_object().erase(argument.key());
  Entry entry{Kind::tool, owner.address + "/" + offer.name, std::move(fixed)};
  const bool is_its_only = plugbay::items_at(owner.facts, "tools").size() == 1 &&
                           !plugbay::flag_at(owner.facts, "declares_tools");
  offer.name = is_its_only ? owner.address : owner.address + "_" + offer.name;
  add(std::move(offer), std::move(entry));
}

void Toolbox::add(const plugbay::Profile& owner) {
  std::vector<Offer> tools = plugbay::tool::offered_by(owner);
  for (Offer& offer : tools) add(owner, std::move(offer), {});
  if (!tools.empty() || plugbay::flag_at(owner.facts, "declares_tools")) return;
  std::string description = "Asks the agent " + owner.address + ". ";
  description += owner.description();
  if (const auto tags = owner.tags(); !tags.empty())
    description += " Its capabilities: " + common::joined(tags, ", ") + ".";
  add({owner.address, description, schema_of_one_text("message", "All that it needs to know")},
      {Kind::agent, owner.address});
}

void Toolbox::add_handoff(const plugbay::reasoner::Colleague& colleague) {
  add({"transfer_to_" + colleague.name,
       "Hands the conversation over to " + colleague.name + ". " + colleague.description,
       schema_of_one_text("note", "What it should know of the conversation so far")},
      {Kind::handoff, colleague.name});
}

const Toolbox::Entry& Toolbox::find(std::string_view name) const {
  const auto found = std::ranges::find(offers_, name, &Offer::name);
  if (found != offers_.end()) return entries_[static_cast<std::size_t>(found - offers_.begin())];
  std::vector<std::string_view> names;
  names.reserve(offers_.size());
  for (const Offer& offer : offers_) names.emplace_back(offer.name);
  common::refuse("there is no tool " + common::quoted(name) + "; there are " +
                 (names.empty() ? "none" : common::joined(names, ", ")));
}

std::optional<plugbay::coordinator::Handoff> Toolbox::handoff_in(
    const std::vector<plugbay::model::ToolCall>& calls) const {
  for (const plugbay::model::ToolCall& call : calls) {
    try {
      if (const Entry& entry = find(call.name); entry.kind == Kind::handoff)
        return {{entry.address, std::string(plugbay::text_at(arguments_of(call), "note"))}};
    } catch (const plugbay::Error&) {
      continue;  // the model hears of it when the call is made
    }
  }
  return std::nullopt;
}

plugbay::Task<std::string> Toolbox::call(plugbay::Context& ctx,
                                         const plugbay::model::ToolCall& call) const {
  const Entry& entry = find(call.name);
  Json arguments = arguments_of(call);
  if (!arguments.is_object()) common::refuse("the arguments must be a JSON object");
  if (entry.kind != Kind::tool && !plugbay::json_at(arguments, "message").is_string())
    common::refuse("bad arguments: \"message\" must be a string");
  for (const auto& fixed : entry.fixed) arguments.get_object()[fixed.key()] = fixed.value();
  // As the model wrote them where that is possible, since parsing can change a number's last digit.
  plugbay::Payload payload = plugbay::Payload::json(call.arguments);
  if (!entry.fixed.empty() || arguments.get_object().empty()) payload = plugbay::json(arguments);
  if (entry.kind != Kind::tool) payload = plugbay::text_at(arguments, "message");
  const plugbay::Message reply = co_await ctx.ask(entry.address, payload, {.timeout = timeout});
  co_return std::string(reply.text());
}

}  // namespace agency
