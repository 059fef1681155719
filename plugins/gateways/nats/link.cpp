#include "gateways/nats/link.hpp"

namespace nats {
namespace {

using namespace std::chrono_literals;
using plugbay::Error;
using plugbay::Status;
using plugbay::view;

constexpr std::int64_t milliseconds_in_moment = 100;
// After a smaller parcel, there is seldom another.
constexpr std::size_t worth_reading_ahead = 16U << 10U;
// The server takes in the whole of a parcel before it refuses it.
constexpr std::size_t worth_asking_for_room = 128U << 10U;
// In case a ring of the bell was lost.
constexpr auto longest_without_look = 1s;

[[noreturn]] void find_nothing() {
  throw Error(Status::not_found, "there is none");
}

// Null after a moment.
Message next_on(const Subscription& subscription, std::int64_t milliseconds) {
  natsMsg* message = nullptr;
  const natsStatus status = natsSubscription_NextMsg(&message, subscription.get(), milliseconds);
  if (status != NATS_TIMEOUT && status != NATS_SLOW_CONSUMER) check(status);
  return Message(message);
}

plugbay_status attempt(plugbay_output* out, const auto& body) {
  return plugbay::detail::guard(out, [&] {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
    } else {
      out->write(out, plugbay::to_abi(body()));
    }
    return PLUGBAY_OK;
  });
}

}  // namespace

Link::Link(const plugbay::Handle& host, Connection& connection)
    : plugbay_link{},
      host_(host),
      table_(static_cast<const plugbay_links*>(
          host.host().extension(plugbay::to_abi(PLUGBAY_LINK_NAME), PLUGBAY_LINK_REVISION))),
      connection_(connection) {
  using Bytes = plugbay_bytes;
  using Out = plugbay_output*;
  static constexpr auto own = [](plugbay_link* self) { return static_cast<Link*>(self); };
  size = sizeof(plugbay_link);
  patience = connection.settings.patience.count();
  put = [](plugbay_link* self, Bytes queue, Bytes parcel, Out out) {
    return attempt(out, [&] { own(self)->put_parcel(view(queue), view(parcel)); });
  };
  peek = [](plugbay_link* self, Bytes queue, int continues, std::int64_t* age, Out out) {
    return attempt(out, [&] { return own(self)->peek_parcel(view(queue), continues != 0, *age); });
  };
  remove = [](plugbay_link* self, Bytes queue, Out out) {
    return attempt(out, [&] { own(self)->remove_parcel(view(queue)); });
  };
  count = [](plugbay_link* self, Bytes queue, std::uint64_t* parcels, Out out) {
    return attempt(out, [&] {
      *parcels = own(self)->streams_.count(own(self)->subject("mail", view(queue)));
    });
  };
  announce = [](plugbay_link* self, Bytes node, Bytes news, Out out) {
    return attempt(out, [&] { own(self)->announce_news(view(node), view(news)); });
  };
  read_news = [](plugbay_link* self, Bytes node, Out out) {
    return attempt(out, [&] { return own(self)->news_of(view(node)); });
  };
  call = [](plugbay_link* self, Bytes node, Bytes question, int (*goes_on)(const void*),
            const void* context, Out out) {
    return attempt(out, [&] {
      return own(self)->call_node(view(node), view(question),
                                  [=] { return goes_on(context) != 0; });
    });
  };
  next_call = [](plugbay_link* self, Bytes node, Out caller, Out out) {
    return attempt(out, [&] { return own(self)->take_call(view(node), *caller); });
  };
  answer = [](plugbay_link* self, Bytes caller, Bytes text, Out out) {
    return attempt(out, [&] {
      const Message reply = own(self)->streams_.wrap(std::string(view(caller)), view(text));
      check(natsConnection_PublishMsg(own(self)->connection_.get(), reply.get()));
    });
  };
  if (table_ == nullptr)
    throw Error(Status::unsupported, "it cannot run with `isolation: process`");
  if (table_->attach(host_.self(), this) == PLUGBAY_WRONG_STATE)
    throw Error(Status::bad_config, "a node can have only one link");
}

Link::~Link() {
  table_->detach(host_.self(), this);
}

void Link::put_parcel(Name queue, std::string_view parcel) {
  const std::string mail = subject("mail", queue);
  if (parcel.size() > std::min(worth_asking_for_room, connection_.most_bytes()) &&
      streams_.count(mail) >= Streams::parcels_in_queue)
    throw Error(Status::full, "the queue is full");
  const Message message = streams_.wrap(mail, parcel);
  try {
    streams_.store(message);
  } catch (const Error& error) {
    if (error.status() == Status::full) streams_.discard_pieces(message);
    throw;
  }
  if (connection_.is_connected())
    natsConnection_Publish(connection_.get(), subject("bell", queue).c_str(), "", 0);
}

Link::Reader& Link::reader_of(Name queue) {
  const std::lock_guard lock(mutex_);
  Reader& reader = readers_[std::string(queue)];
  if (!reader.bell) reader.bell = connection_.subscribe(subject("bell", queue));
  return reader;
}

std::string Link::peek_parcel(Name queue, bool continues, std::int64_t& age) {
  Reader& reader = reader_of(queue);
  if (!continues) reader.ahead = {};
  const auto now = std::chrono::steady_clock::now();
  if (now - reader.found_empty < longest_without_look &&
      !next_on(reader.bell, milliseconds_in_moment))
    find_nothing();
  while (next_on(reader.bell, 0)) {
  }
  reader.found_empty = {};
  const std::uint64_t epoch = connection_.epoch();
  // Unless the last was removed, it is still the oldest.
  const bool may_go_ahead = std::exchange(reader.has_removed, false);
  Message ahead = reader.ahead.valid() ? reader.ahead.get() : Message();
  const bool is_ahead = std::exchange(reader.epoch, epoch) == epoch && may_go_ahead && ahead;
  const std::string mail = subject("mail", queue);
  reader.last = is_ahead ? std::move(ahead) : streams_.oldest(Streams::Which::mail, mail);
  if (!reader.last) {
    reader.found_empty = now;
    find_nothing();
  }
  if (data_of(reader.last).size() >= worth_reading_ahead) {
    reader.ahead = std::async(std::launch::async,
                              [this, mail, after = natsMsg_GetSequence(reader.last.get())] {
                                return streams_.oldest(Streams::Which::mail, mail, after + 1);
                              });
  }
  age = streams_.age_of(reader.last).count();
  std::optional<std::string> parcel = streams_.unwrap(reader.last);
  if (parcel) return std::move(*parcel);
  // Its pieces go only after it has been taken, so the server has brought it back.
  remove_parcel(queue);
  find_nothing();
}

void Link::remove_parcel(Name queue) {
  Reader& reader = reader_of(queue);
  const Message taken = std::move(reader.last);
  // A server that has crashed may give the same number to another.
  if (!taken || reader.epoch != connection_.epoch())
    throw Error(Status::unreachable, "the connection was lost");
  streams_.erase(natsMsg_GetSequence(taken.get()));
  reader.has_removed = true;
  streams_.discard_pieces(taken);
}

void Link::announce_news(Name node, std::string_view news) {
  Message message = streams_.wrap(subject("kept.node", node), news);
  streams_.store(message);
  if (const Message earlier = std::exchange(last_news_, std::move(message)))
    streams_.discard_pieces(earlier);
}

std::string Link::news_of(Name node) {
  const Message news = streams_.oldest(Streams::Which::kept, subject("kept.node", node));
  std::optional<std::string> text = news ? streams_.unwrap(news) : std::nullopt;
  if (!text) find_nothing();
  return std::move(*text);
}

std::string Link::unwrap_once(const Message& message) {
  std::optional<std::string> bytes = streams_.unwrap(message);
  streams_.discard_pieces(message);
  if (!bytes) throw Error(Status::unreachable, "a part of it was lost");
  return std::move(*bytes);
}

std::string Link::call_node(Name node, std::string_view question,
                            const std::function<bool()>& goes_on) {
  const std::uint64_t epoch = connection_.epoch();
  const std::string inbox = subject("answer", unique_token());
  const Subscription answers = connection_.subscribe(inbox);
  const Message request = streams_.wrap(subject("call", node), question, inbox.c_str());
  natsMsg* reply = nullptr;
  natsStatus status = natsConnection_PublishMsg(connection_.get(), request.get());
  if (status == NATS_OK) {
    do {
      status = natsSubscription_NextMsg(&reply, answers.get(), milliseconds_in_moment);
    } while (status == NATS_TIMEOUT && goes_on() && connection_.epoch() == epoch);
  }
  if (status != NATS_OK) streams_.discard_pieces(request);
  if (status == NATS_NO_RESPONDERS) find_nothing();
  if (status == NATS_TIMEOUT) throw Error(Status::timed_out, "it has fallen silent");
  check(status);
  return unwrap_once(Message(reply));
}

std::string Link::take_call(Name node, plugbay_output& caller) {
  if (!calls_) calls_ = connection_.subscribe(subject("call", node));
  const Message request = next_on(calls_, milliseconds_in_moment);
  if (!request || natsMsg_GetReply(request.get()) == nullptr) find_nothing();
  caller.write(&caller, plugbay::to_abi(natsMsg_GetReply(request.get())));
  return unwrap_once(request);
}

}  // namespace nats
