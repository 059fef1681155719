#pragma once

#include <optional>

#include "gateways/nats/connection.hpp"

namespace nats {

// A system's two streams in JetStream, which it makes if they are missing. Thread-safe. Failures
// are thrown.
class Streams {
 public:
  // `mail` holds a few parcels for each subject. `kept` holds the last of each: news and pieces.
  enum class Which { mail, kept };
  static constexpr std::int64_t parcels_in_queue = 16;

  explicit Streams(Connection& connection) : connection_(connection) {}

  // Throws Status::full if the subject or the server has no room.
  void store(const Message& message);
  // Null if there is none.
  Message oldest(Which which, const std::string& subject, std::uint64_t from = 0);
  void erase(std::uint64_t sequence);
  std::uint64_t count(const std::string& subject);
  // By the server's clock, so that the nodes' need not agree.
  plugbay::Duration age_of(const Message& stored);

  // Bytes past the server's limit go into `kept` in pieces, to which a header refers.
  Message wrap(const std::string& subject, std::string_view bytes, const char* reply_to = nullptr);
  // Nothing if its pieces are gone.
  std::optional<std::string> unwrap(const Message& message);
  void discard_pieces(const Message& message);

 private:
  jsCtx* context();
  void create(Which which);
  std::string name_of(Which which) const;
  // Makes sure of the streams again after it.
  void check_call(natsStatus status);

  Connection& connection_;
  std::mutex mutex_;
  std::unique_ptr<jsCtx, Destroy<jsCtx_Destroy>> context_;
  std::atomic<std::uint64_t> prepared_in_ = 0;
  std::atomic<std::int64_t> server_ahead_ = 0;
};

}  // namespace nats
