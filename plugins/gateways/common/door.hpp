#pragma once

#include <plugbay/door.h>

#include <functional>
#include <map>
#include <plugbay/handle.hpp>
#include <plugbay/lookup.hpp>

namespace gateway {

using plugbay::Error;
using plugbay::Id;
using plugbay::Json;
using plugbay::JsonArray;
using plugbay::JsonObject;
using plugbay::Message;
using plugbay::Status;

// <plugbay/door.h>, for one thread at a time. Failures are thrown.
class Door : plugbay_listener {
 public:
  using Hearer = std::function<void(const Message&)>;

  // `pass_on` is called on any thread, and must only arrange for a later call of `dispatch`.
  Door(const plugbay::Handle& handle, Hearer pass_on);
  // Cancels the requests that are open.
  ~Door();
  Door(const Door&) = delete;
  Door& operator=(const Door&) = delete;

  void dispatch(const Message& message);

  // The id of the message, and its trace.
  plugbay_origin send(std::string_view to, const plugbay::Payload& payload,
                      const plugbay::Options& options, std::uint32_t flags, Hearer hearer);
  void read_part(Id request) const { table_->read_part(door_, request); }
  // Its hearer hears no more.
  void cancel(Id request);
  void perform(std::string_view operation, const JsonObject& arguments, Hearer hearer);
  Json exposed() const;
  std::size_t unanswered() const { return hearers_.size(); }

  // These four are thread-safe.
  void read_journal(std::size_t most, std::function<void(const plugbay_message&)> visit) const;
  std::string read_input() const;
  void end_input() const { table_->end_input(door_); }
  void write_output(std::string_view bytes) const;

  const plugbay::Handle host;
  // Called once the host has started, and whenever its agents change.
  std::function<void()> on_change = [] {};

 private:
  const plugbay_doors* table_;
  plugbay_door* door_ = nullptr;
  Hearer pass_on_;
  std::map<Id, Hearer> hearers_;
};

}  // namespace gateway
