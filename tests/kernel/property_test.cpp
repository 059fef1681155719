// Random wirings, mailboxes, priorities and pauses must keep order and lose nothing.
#include <atomic>
#include <map>
#include <random>

#include "journal/dead_letters.hpp"
#include "support/harness.hpp"

using namespace plugbay;
using namespace plugbay::test;

namespace {

struct Ledger {
  std::atomic<std::uint64_t> deliveries = 0;  // promised by sends that succeeded
  std::atomic<std::uint64_t> seen = 0;
  std::atomic<std::uint64_t> thrown = 0;
  std::atomic<std::uint64_t> disorder = 0;
  std::atomic<std::uint64_t> overlaps = 0;
  std::atomic<std::uint64_t> asked = 0;
  std::atomic<std::uint64_t> answered = 0;
};

struct Link {
  std::string address;
  std::uint64_t receivers;
};

// Payloads are "HOPS SERIAL", where the serial rises with each of one sender's sends.
struct Node {
  Ledger* ledger;
  std::vector<Link> links;
  std::minstd_rand random;
  std::uint64_t serial = 0;
  std::map<std::pair<std::string, Priority>, std::uint64_t> last_serial = {};
  std::shared_ptr<std::atomic<int>> inside = std::make_shared<std::atomic<int>>();

  void on_message(Context& ctx, const Message& msg) {
    if (++*inside > 1) ++ledger->overlaps;
    ++ledger->seen;
    const int hops = msg.text()[0] - '0';
    const std::uint64_t number = std::stoull(std::string(msg.text().substr(2)));
    if (number <= std::exchange(last_serial[{std::string(msg.from()), msg.priority()}], number))
      ++ledger->disorder;
    for (const Link& link : links) {
      if (hops > 0) forward(ctx, link, hops - 1);
    }
    --*inside;
    if (random() % 50 == 0) {
      ++ledger->thrown;
      throw std::runtime_error("unlucky");
    }
    if (msg.is_request()) ctx.reply(msg);
  }

  void on_reply(Context&, const Message&) const { ++ledger->answered; }

  void forward(Context& ctx, const Link& link, int hops) {
    const std::string payload = std::to_string(hops) + " " + std::to_string(++serial);
    const Options options{.priority = static_cast<Priority>(static_cast<int>(random() % 4) - 1)};
    const bool asks = !link.address.starts_with("topic:") && random() % 5 == 0;
    const Error refusal = failure_of([&] {
      asks ? ctx.request(link.address, payload, options) : ctx.send(link.address, payload, options);
    });
    if (refusal.status() != Status::ok) return;
    ledger->deliveries += link.receivers;
    ledger->asked += asks ? 1 : 0;
  }
};

std::string node_name(std::size_t index) {
  return "n" + std::to_string(index);
}

Builder random_system(std::mt19937& random, std::size_t nodes, bool lossless, Ledger& ledger) {
  std::vector<AgentOptions> options(nodes);
  std::uint64_t subscribers = 0;
  for (AgentOptions& each : options) {
    each.replicas = 1 + random() % 2;
    each.mailbox = {.capacity = 1 + random() % 8,
                    .overflow = lossless ? Overflow::block : static_cast<Overflow>(random() % 3)};
    if (random() % 3 != 0) continue;
    each.subscribe = {"t"};
    ++subscribers;
  }
  Builder builder = quiet().threads(1 + random() % 4);
  for (std::size_t i = 0; i < nodes; ++i) {
    std::vector<Link> links(random() % 3);
    for (Link& link : links)
      link =
          random() % 5 == 0 ? Link{"topic:t", subscribers} : Link{node_name(random() % nodes), 1};
    builder.agent(
        node_name(i),
        [&ledger, links, seed = random()] { return Node{&ledger, links, std::minstd_rand(seed)}; },
        options[i]);
  }
  return builder;
}

void send_and_meddle(Runtime& runtime, std::mt19937& random, std::size_t nodes, Ledger& ledger) {
  constexpr std::size_t messages = 120;
  std::vector<bool> paused(nodes);
  Sender sender = runtime.sender(messages * 100);
  for (std::size_t i = 1; i <= messages; ++i) {
    const std::string to = node_name(random() % nodes);
    if (failure_of([&] { sender.send(to, "3 " + std::to_string(i)); }).status() == Status::ok)
      ++ledger.deliveries;
    if (random() % 8 != 0) continue;
    const std::size_t node = random() % nodes;
    paused[node] ? runtime.resume(node_name(node), patience)
                 : runtime.pause(node_name(node), patience);
    paused[node] = !paused[node];
    for (const AgentStatus& agent : runtime.status())
      REQUIRE(agent.accepted == agent.handled + agent.queued + agent.dead_letters);
  }
  for (std::size_t node = 0; node < nodes; ++node) {
    if (paused[node]) runtime.resume(node_name(node), patience);
  }
}

}  // namespace

TEST_CASE("order and accounting hold over random wirings, pauses and overflows") {
  for (unsigned seed = 1; seed <= 60; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const std::size_t nodes = 2 + random() % 6;
    const bool lossless = seed % 2 == 0;
    Ledger ledger;
    Runtime runtime = started(random_system(random, nodes, lossless, ledger));
    send_and_meddle(runtime, random, nodes, ledger);
    REQUIRE(runtime.run_until_complete(patience).ok());

    kernel::Report total;
    for (const AgentStatus& agent : runtime.status()) {
      total.accepted += agent.accepted;
      total.handled += agent.handled;
      total.dead_letters += agent.dead_letters;
    }
    std::uint64_t stored = 0;
    journal::each_dead_letter(runtime.dead_letters(), {}, [&](const journal::DeadLetter& letter) {
      stored += letter.reason.empty() ? 0 : 1;
    });
    CHECK(total.accepted == ledger.deliveries);
    CHECK(total.accepted == total.handled + total.dead_letters);
    CHECK(total.handled == ledger.seen - ledger.thrown);
    CHECK(stored == total.dead_letters);
    CHECK(ledger.answered == ledger.asked);
    CHECK(ledger.disorder == 0);
    CHECK(ledger.overlaps == 0);
    if (lossless) CHECK(ledger.seen == ledger.deliveries);
  }
}
