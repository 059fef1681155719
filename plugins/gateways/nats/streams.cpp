#include "gateways/nats/streams.hpp"

namespace nats {
namespace {

using plugbay::Error;
using plugbay::Status;

constexpr auto no_error =
    static_cast<jsErrCode>(0);  // NOLINT(clang-analyzer-optin.core.EnumCastOutOfRange)
constexpr auto pieces_header = "Plugbay-Pieces";
constexpr std::int64_t milliseconds_to_answer = 3000;

}  // namespace

std::string Streams::name_of(Which which) const {
  return connection_.settings.space + (which == Which::mail ? "-mail" : "-kept");
}

void Streams::create(Which which) {
  const std::string name = name_of(which);
  const std::string subject = connection_.subject(which == Which::mail ? "mail" : "kept", ">");
  const char* subjects = subject.c_str();
  jsStreamConfig config;
  jsStreamConfig_Init(&config);
  config.Name = name.c_str();
  config.Subjects = &subjects;
  config.SubjectsLen = 1;
  config.Storage = js_FileStorage;
  config.Replicas = connection_.settings.replicas;
  config.AllowDirect = true;
  config.MaxMsgsPerSubject = which == Which::mail ? parcels_in_queue : 1;
  config.Discard = which == Which::mail ? js_DiscardNew : js_DiscardOld;
  config.DiscardNewPerSubject = which == Which::mail;
  jsStreamInfo* info = nullptr;
  jsErrCode code = no_error;
  natsStatus status = js_AddStream(&info, context_.get(), &config, nullptr, &code);
  // Its operator may have tuned it.
  if (code == JSStreamNameExistErr)
    status = js_GetStreamInfo(&info, context_.get(), name.c_str(), nullptr, &code);
  const std::unique_ptr<jsStreamInfo, Destroy<jsStreamInfo_Destroy>> made(info);
  if (status == NATS_NO_RESPONDERS)
    throw Error(Status::unreachable, "the server has no JetStream; start it with -js");
  check(status);
  // An older server would make room by dropping mail.
  if (!made->Config->AllowDirect ||
      made->Config->DiscardNewPerSubject != config.DiscardNewPerSubject)
    throw Error(Status::unreachable,
                "the stream " + name + " lacks settings that need nats-server 2.9.3 or later");
}

jsCtx* Streams::context() {
  const std::uint64_t epoch = connection_.epoch();
  if (prepared_in_ == epoch) return context_.get();
  const std::lock_guard lock(mutex_);
  if (prepared_in_ == epoch) return context_.get();
  if (!context_) {
    jsOptions options;
    jsOptions_Init(&options);
    options.Wait = milliseconds_to_answer;
    jsCtx* made = nullptr;
    check(natsConnection_JetStream(&made, connection_.get(), &options));
    context_.reset(made);
  }
  try {
    create(Which::mail);
    create(Which::kept);
    const std::string clock = connection_.subject("kept", "clock");
    check(js_Publish(nullptr, context_.get(), clock.c_str(), "", 0, nullptr, nullptr));
    natsMsg* stamped = nullptr;
    check(js_GetLastMsg(&stamped, context_.get(), name_of(Which::kept).c_str(), clock.c_str(),
                        nullptr, nullptr));
    server_ahead_ = natsMsg_GetTime(Message(stamped).get()) - nats_NowInNanoSeconds();
  } catch (const Error& error) {
    if (connection_.is_connected())
      connection_.warn_once(std::string("cannot prepare its streams: ") + error.what());
    throw;
  }
  prepared_in_ = epoch;
  return context_.get();
}

void Streams::check_call(natsStatus status) {
  if (status == NATS_NO_RESPONDERS || status == NATS_TIMEOUT) prepared_in_ = 0;
  check(status);
}

void Streams::store(const Message& message) {
  jsErrCode code = no_error;
  const natsStatus status = js_PublishMsg(nullptr, context(), message.get(), nullptr, &code);
  if (code == JSStreamStoreFailedErr) throw Error(Status::full, "the queue is full");
  if (code != no_error)
    connection_.warn_once("the server refuses to store more, with its error " +
                          std::to_string(code));
  check_call(status);
}

Message Streams::oldest(Which which, const std::string& subject, std::uint64_t from) {
  jsDirectGetMsgOptions wanted;
  jsDirectGetMsgOptions_Init(&wanted);
  (which == Which::mail ? wanted.NextBySubject : wanted.LastBySubject) = subject.c_str();
  wanted.Sequence = from;
  natsMsg* found = nullptr;
  const natsStatus status =
      js_DirectGetMsg(&found, context(), name_of(which).c_str(), nullptr, &wanted);
  if (status != NATS_NOT_FOUND) check_call(status);
  return Message(found);
}

void Streams::erase(std::uint64_t sequence) {
  check_call(js_DeleteMsg(context(), name_of(Which::mail).c_str(), sequence, nullptr, nullptr));
}

std::uint64_t Streams::count(const std::string& subject) {
  jsOptions options;
  jsOptions_Init(&options);
  options.Stream.Info.SubjectsFilter = subject.c_str();
  jsStreamInfo* info = nullptr;
  check_call(js_GetStreamInfo(&info, context(), name_of(Which::mail).c_str(), &options, nullptr));
  const jsStreamStateSubjects* const subjects = info->State.Subjects;
  const std::uint64_t parcels =
      subjects != nullptr && subjects->Count > 0 ? subjects->List[0].Msgs : 0;
  jsStreamInfo_Destroy(info);
  return parcels;
}

plugbay::Duration Streams::age_of(const Message& stored) {
  return plugbay::Duration(std::max<std::int64_t>(
      0, nats_NowInNanoSeconds() + server_ahead_ - natsMsg_GetTime(stored.get())));
}

Message Streams::wrap(const std::string& subject, std::string_view bytes, const char* reply_to) {
  const std::size_t most = connection_.most_bytes();
  if (bytes.size() <= most) return make_message(subject, bytes, reply_to);
  const std::string name = unique_token();
  Message wrapper =
      make_message(subject, std::to_string((bytes.size() + most - 1) / most), reply_to);
  check(natsMsgHeader_Set(wrapper.get(), pieces_header, name.c_str()));
  try {
    for (std::size_t at = 0; at < bytes.size(); at += most)
      store(make_message(connection_.subject("kept.piece", name + '.' + std::to_string(at / most)),
                         bytes.substr(at, most)));
  } catch (const Error&) {
    discard_pieces(wrapper);
    throw;
  }
  return wrapper;
}

std::optional<std::string> Streams::unwrap(const Message& message) {
  const std::string name = header_of(message, pieces_header);
  std::string bytes(data_of(message));
  if (name.empty()) return bytes;
  const std::uint64_t pieces = std::strtoull(std::exchange(bytes, {}).c_str(), nullptr, 10);
  for (std::uint64_t index = 0; index < pieces; ++index) {
    const std::string subject =
        connection_.subject("kept.piece", token_for(name) + '.' + std::to_string(index));
    // A replica may lag, so only the leader can say that it is gone.
    Message piece = oldest(Which::kept, subject);
    if (natsMsg* found = nullptr; !piece) {
      const natsStatus status = js_GetLastMsg(&found, context(), name_of(Which::kept).c_str(),
                                              subject.c_str(), nullptr, nullptr);
      if (status == NATS_NOT_FOUND) return std::nullopt;
      check_call(status);
      piece.reset(found);
    }
    bytes += data_of(piece);
  }
  return bytes;
}

void Streams::discard_pieces(const Message& message) {
  const std::string name = header_of(message, pieces_header);
  if (name.empty()) return;
  const std::string pieces = connection_.subject("kept.piece", token_for(name) + ".*");
  jsOptions options;
  jsOptions_Init(&options);
  options.Stream.Purge.Subject = pieces.c_str();
  js_PurgeStream(context(), name_of(Which::kept).c_str(), &options, nullptr);
}

}  // namespace nats
