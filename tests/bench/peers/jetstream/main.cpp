// JetStream with nothing on top: a work queue on disk, each publication acknowledged by the server
// and each delivery by its consumer, both without waiting for one before the next.
#include <nats/nats.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "native/report.hpp"
#include "native/scenario.hpp"
#include "native/work.hpp"

namespace {

constexpr std::int64_t patience_ms = 30'000;
constexpr std::uint64_t bytes_under_way = 8U << 20U;

void check(natsStatus status) {
  if (status != NATS_OK) throw std::runtime_error(natsStatus_GetText(status));
}

// One side's connection, and the subject that it reads.
class Side {
 public:
  Side(const char* own, const bench::Scenario& scenario)
      : window_(static_cast<int>(
            std::clamp<std::uint64_t>(bytes_under_way / scenario.bytes, 1, scenario.window))),
        payload_(scenario.bytes, 'x') {
    natsOptions* options = nullptr;
    natsConnection* connection = nullptr;
    check(natsOptions_Create(&options));
    check(natsOptions_SetURL(options, std::getenv("NATS_URL")));
    check(natsOptions_SetSendAsap(options, scenario.senders == 0));
    check(natsConnection_Connect(&connection, options));
    jsOptions limits;
    jsOptions_Init(&limits);
    limits.PublishAsync.MaxPending = window_;
    limits.PublishAsync.StallWait = patience_ms;
    check(natsConnection_JetStream(&context_, connection, &limits));
    jsStreamConfig stream;
    jsStreamConfig_Init(&stream);
    stream.Name = own;
    stream.Storage = js_FileStorage;
    stream.Retention = js_WorkQueuePolicy;
    check(js_AddStream(nullptr, context_, &stream, nullptr, nullptr));
    jsSubOptions consumer;
    jsSubOptions_Init(&consumer);
    consumer.Config.MaxAckPending = -1;
    check(js_PullSubscribe(&subscription_, context_, own, own, nullptr, &consumer, nullptr));
  }

  void put(const char* subject, bench::Value value) {
    bench::write_front(payload_, value);
    check(js_PublishAsync(context_, subject, payload_.data(), static_cast<int>(payload_.size()),
                          nullptr));
  }

  void take(std::uint64_t count, const auto& use) {
    while (count > 0) {
      natsMsgList batch{};
      check(natsSubscription_Fetch(
          &batch, subscription_,
          static_cast<int>(std::min<std::uint64_t>(count, static_cast<std::uint64_t>(window_))),
          patience_ms, nullptr));
      for (int index = 0; index < batch.Count; ++index, --count) {
        use(bench::read_front({natsMsg_GetData(batch.Msgs[index]), sizeof(bench::Value)}));
        check(natsMsg_Ack(batch.Msgs[index], nullptr));
      }
      natsMsgList_Destroy(&batch);
    }
  }

 private:
  int window_;
  std::string payload_;
  jsCtx* context_ = nullptr;
  natsSubscription* subscription_ = nullptr;
};

}  // namespace

int main(int argc, char** argv) {
  const auto arguments = bench::read_arguments(argc, argv);
  const std::uint64_t count = arguments.second.count;
  Side near("near", arguments.second);
  Side far("far", arguments.second);
  bench::Report report;
  bench::Tally tally;
  if (arguments.first == "stream") {
    const std::jthread reader(
        [&] { far.take(count, [&](bench::Value value) { tally.add(value); }); });
    for (bench::Value value = 1; value <= count; ++value) near.put("far", value);
  } else {
    const std::jthread relay(
        [&] { far.take(count, [&](bench::Value token) { far.put("near", token + 1); }); });
    near.put("far", 1);
    near.take(count, [&](bench::Value token) {
      tally.add(token);
      near.put("far", token + 1);
    });
  }
  report.add(tally);
  report.print();
  std::_Exit(0);
}
