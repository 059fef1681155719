#include "journal/glossary.hpp"

#include "journal/raw_record.hpp"

namespace plugbay::journal {

void Glossary::define(std::string_view record) {
  const RawRecord given{record};
  if (given.is<BaseId>()) {
    // A second would change what the records before it stand for.
    if (base_) throw Error(Status::invalid, "a segment has two base ids");
    base_ = given.as<BaseId>().id;
    return;
  }
  (given.is<AgentName>() ? agents_ : routes_).push_back(definitions_.size());
  definitions_ += record;
}

std::string_view Glossary::definition(const std::vector<std::size_t>& places,
                                      std::size_t number) const {
  if (number >= places.size())
    throw Error(Status::invalid, "a record refers to what its segment has not defined");
  return std::string_view(definitions_).substr(places[number]);
}

[[gnu::flatten]] std::string_view Glossary::agent(std::size_t number) const {
  return RawRecord{definition(agents_, number)}.as<AgentName>().name;
}

[[gnu::flatten]] RouteText Glossary::route(std::size_t number) const {
  return RawRecord{definition(routes_, number)}.as<RouteText>();
}

void Glossary::expand(std::string_view record, Accepted& into) const {
  const auto post = fixed_at<PostHead>(record);
  const RouteText text = route(post.head.number());
  const Id id = id_of(post.head);
  std::size_t offset = sizeof post;
  if (post.has_mark()) {
    into.provenance.mark = fixed_at<std::uint64_t>(record, offset);
    offset += sizeof(std::uint64_t);
  }
  if (record.size() < offset + post.name_size + post.metadata_size) wire::record_ends_too_soon();

  plugbay_message& message = into.message;
  message.kind = PLUGBAY_MAIL;
  message.origin.id = id;
  message.origin.trace = post.trace;
  if (post.steps_to_parent != 0) message.parent = kernel::id_after(id, post.steps_to_parent);
  message.timestamp = post.timestamp;
  message.content = post.content();
  message.priority = post.priority();
  message.from = to_abi(text.from);
  message.to = to_abi(text.to);
  message.port = to_abi(text.port);
  message.name = to_abi(record.substr(offset, post.name_size));
  message.metadata = to_abi(record.substr(offset + post.name_size, post.metadata_size));
  message.payload = to_abi(record.substr(offset + post.name_size + post.metadata_size));
  into.receivers.assign(text.receivers.begin(), text.receivers.end());
  into.provenance.occasion = post.occasion();
  into.provenance.address = text.address;
}

void Glossary::expand(std::string_view record, Taken& into) const {
  const auto head = fixed_at<ShortHead>(record);
  into = {id_of(head), agent(head.number()), PLUGBAY_MAIL, {}};
}

void Glossary::expand(std::string_view record, Handled& into) const {
  const auto head = fixed_at<ShortHead>(record);
  into = {{id_of(head), agent(head.number())}};
}

}  // namespace plugbay::journal
