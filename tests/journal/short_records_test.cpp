#include <deque>
#include <map>
#include <random>
#include <sstream>

#include "journal/quick_fold.hpp"
#include "journal/shorthand.hpp"
#include "support/harness.hpp"

using namespace plugbay;
using namespace plugbay::journal;
using kernel::MessagePtr;
using kernel::Note;
using kernel::Occasion;

namespace {

struct KeepsAll final : Keeper {
  void prepare(std::uint64_t) override {}
  bool has_kept(std::uint64_t) override { return false; }
};

// Writes one random run twice: with short records where it can, and with long ones only.
class TwinLogs {
 public:
  explicit TwinLogs(unsigned seed) : random_(seed), disorder_(seed % 4 == 0 ? 4 : 60) {
    for (const char* name : {"a", "b", "c", "d"}) agents_.push_back({.label = {name}});
    for (Party& agent : agents_) start(agent);
    for (int step = 0; step < 4000; ++step) act(agents_[below(agents_.size())]);
  }

 private:
  KeepsAll keeper_;

 public:
  Shorthand brief{memory_store(), {1, 0}, 64U << 10U, &keeper_};
  Log full{memory_store(), {1, 0}, 64U << 10U, &keeper_};

 private:
  struct Party {
    kernel::Label label;
    std::deque<MessagePtr> waiting = {};
    std::vector<MessagePtr> in_flight = {};
    std::map<unsigned, kernel::Envelope> envelopes = {};  // by the set of their receivers
  };

  std::size_t below(std::size_t bound) { return random_() % bound; }
  bool rarely() { return below(disorder_) == 0; }

  void both(const auto& record) {
    brief.log.append(record);
    full.append(record);
  }
  void start(const Party& agent) {
    both(Noted{{Note::Kind::started,
                agent.label.name,
                "plugin",
                {},
                static_cast<std::int64_t>(below(4))}});
  }

  void act(Party& agent) {
    const std::string_view name = agent.label.name;
    if (rarely()) {
      const Id task = agent.in_flight.empty() ? kernel::new_id() : agent.in_flight.back()->id();
      const std::size_t which = below(6);
      if (which == 0) start(agent);
      if (which == 1) both(Snapshot{name, false, true, 1, "state", {}});
      if (which == 2) both(Answered{name, Occasion::take, {kernel::HostCall::now}});
      if (which == 3) both(Noted{{Note::Kind::forgotten, name, {}, task}});
      if (which == 4) both(Noted{{Note::Kind::waits, name, {}, kernel::new_id()}});
      if (which == 5)
        both(Noted{{below(4) == 0 ? Note::Kind::ended : Note::Kind::suspended, name}});
    } else if (below(4) == 0) {
      post(agent);
    } else if (!agent.in_flight.empty() && !rarely()) {
      finish(agent);
    } else if (!agent.waiting.empty()) {
      const Id id = take(agent);
      REQUIRE(brief.step(Taken::short_kind, agent.label, id));
    }
  }

  void post(Party& sender) {
    const auto members = static_cast<unsigned>(below(16));
    const auto [entry, is_new] =
        sender.envelopes.try_emplace(members, sender.label.name, "topic:t", "port");
    kernel::Envelope& envelope = entry->second;
    const std::string payload(below(rarely() ? 3000 : 20), 'p');
    plugbay_outgoing outgoing = to_abi("out", payload, {});
    if (rarely()) outgoing.name = to_abi("name");
    if (rarely()) outgoing.metadata = to_abi("{}");
    outgoing.content = static_cast<std::int32_t>(below(4));
    outgoing.priority = static_cast<std::int32_t>(below(4)) + PLUGBAY_LOW;
    const MessagePtr message = kernel::Message::make(
        envelope, sender.in_flight.empty() ? plugbay_origin{} : sender.in_flight.back()->origin,
        outgoing);
    for (std::size_t i = 0; i < agents_.size(); ++i) {
      if ((members >> i & 1U) == 0) continue;
      if (is_new) envelope.receiver_names.emplace_back(agents_[i].label.name);
      agents_[i].waiting.push_back(message);
    }
    envelope.address = "out";
    const Occasion occasion = rarely() ? static_cast<Occasion>(below(5)) : Occasion::take;
    const kernel::Provenance provenance{
        occasion, kernel::Echoes::covers(occasion) ? random_() | 1U : 0, "out"};
    const AcceptedView record{*message, envelope.names(), provenance, 0};
    if (rarely()) return both(record);
    REQUIRE(brief.post(envelope, *message, occasion, provenance.mark));
    full.append(record);
  }

  // Leaves the short record to the caller.
  Id take(Party& agent) {
    if (rarely()) std::swap(agent.waiting.front(), agent.waiting[below(agent.waiting.size())]);
    const Id id = agent.in_flight.emplace_back(agent.waiting.front())->id();
    agent.waiting.pop_front();
    full.append(Taken{id, agent.label.name, PLUGBAY_MAIL, {}});
    return id;
  }

  void finish(Party& agent) {
    if (rarely()) std::swap(agent.in_flight.front(), agent.in_flight.back());
    const Id id = agent.in_flight.back()->id();
    agent.in_flight.pop_back();
    if (rarely()) return both(Buried{id, agent.label.name});
    full.append(Handled{{id, agent.label.name}});
    const Id next = agent.waiting.empty() || below(4) == 0 ? Id() : take(agent);
    if (next && brief.move_on(agent.label, id, next)) return;
    REQUIRE(brief.step(Handled::short_kind, agent.label, id));
    if (next) REQUIRE(brief.step(Taken::short_kind, agent.label, next));
  }

  std::mt19937_64 random_;
  std::size_t disorder_;
  std::deque<Party> agents_;
};

std::string in_long_form(RawRecord record) {
  if (record.is<Accepted>()) return encode(record.as<Accepted>(), wire::StringSink()).bytes;
  if (record.is<Taken>()) return encode(record.as<Taken>(), wire::StringSink()).bytes;
  if (record.is<Handled>()) return encode(record.as<Handled>(), wire::StringSink()).bytes;
  return std::string(record.bytes);
}

std::string described(const kernel::Past& past) {
  std::ostringstream text;
  for (const auto& [name, agent] : past.agents) {
    text << name << " open " << agent.last_take_is_open << " state " << agent.state.has_value()
         << '\n';
    for (const auto& [id, mail] : std::map(agent.mail.begin(), agent.mail.end()))
      text << " mail " << id.text() << ' ' << mail.serial << ' ' << mail.taken << ' '
           << mail.message->weight() << '\n';
    for (const kernel::Take& take : agent.takes) {
      text << " take " << take.message->id().text() << ' ' << take.complete << take.succeeded
           << '\n';
      for (const kernel::HostAnswer& answer : take.answers)
        text << "  answer " << Id(answer.value).text() << '+' << answer.more_sends << '\n';
    }
    for (const auto& [id, wait] : agent.waits)
      text << " wait " << id.text() << Id(wait.cause.id).text() << '\n';
    for (const auto& echoes : agent.echoes.lists) text << " echoes " << echoes.size() << '\n';
  }
  return text.str();
}

}  // namespace

TEST_CASE("short records read as the long ones that they stand for") {
  for (unsigned seed = 0; seed < 4; ++seed) {
    const TwinLogs logs(seed);
    REQUIRE(logs.brief.log.list().size() > 8);
    Reader brief(logs.brief.log, {});
    for (Reader full(logs.full, {}); const auto expected = full.next();)
      REQUIRE(in_long_form(brief.next().value()) == expected->bytes);
    CHECK_FALSE(brief.next());
  }
}

TEST_CASE("a quick fold gives what a plain one does, wherever it is cut") {
  for (unsigned seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    const TwinLogs logs(seed);
    const std::uint64_t cut = 1 + seed % 8;
    kernel::Past past;
    Fold plain;
    for (const Reader::Options& part :
         {Reader::Options{.through = cut}, Reader::Options{.after = cut}}) {
      for (Reader reader(logs.brief.log, part); const auto record = reader.next();)
        plain.add(*record);
      QuickFold quick(std::move(past));
      Reader reader(logs.brief.log, part);
      quick.read(reader);
      past = std::move(quick).finish();
      REQUIRE(described(past) == described(plain.past));
    }
  }
}

TEST_CASE("an id of another host has no short form") {
  Shorthand log(memory_store(), {1, 0}, 1U << 20U, nullptr);
  Id foreign = kernel::new_id();
  foreign.high ^= 1U;
  CHECK_FALSE(log.step(Taken::short_kind, {"a"}, foreign));
  CHECK(log.step(Taken::short_kind, {"a"}, kernel::new_id()));
}

TEST_CASE("a take keeps a run of sends as one answer, and gives each back") {
  const Id first = kernel::new_id();
  kernel::Take take{};
  for (int i = 0; i < 5; ++i) take.add_send(kernel::id_after(first, i));
  CHECK(take.answers.size() == 1);
  for (int i = 0; i < 3; ++i)
    CHECK(Id(take.recall(kernel::HostCall::send).value().value) == kernel::id_after(first, i));

  // The plugin goes another way here, so the rest of the run is not its own.
  CHECK_FALSE(take.recall(kernel::HostCall::now));
  take.note({kernel::HostCall::now});
  REQUIRE(take.answers.size() == 2);
  CHECK(take.answers[0].more_sends == 2);
}
