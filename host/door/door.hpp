#pragma once

#include <optional>

#include "door/doors.hpp"
#include "door/history.hpp"
#include "kernel/outbox.hpp"
#include "platform/standard_input.hpp"

struct plugbay_door {};

namespace plugbay::door {

// One gateway's way in. <plugbay/door.h> describes each member. Failures are thrown.
class Door : public plugbay_door, public std::enable_shared_from_this<Door> {
 public:
  Door(Doors& doors, std::string owner, plugbay_listener& listener);

  void close();
  void tell(const kernel::MessagePtr& message);

  Id send(const plugbay_outgoing& outgoing);
  Id perform(std::string operation, std::string_view arguments);
  std::string exposed() const;
  void read_journal(plugbay_listener& reader, std::uint64_t most);

  runtime::System& system() const { return doors_.system; }
  platform::StandardInput& input();

 private:
  void answer(const plugbay_origin& to, Status status, std::string_view text);
  void tell_when_safe(const plugbay_origin& to, kernel::MessagePtr reply);

  Doors& doors_;
  const std::string owner_;
  const std::shared_ptr<kernel::Outbox> outbox_ = std::make_shared<kernel::Outbox>([] {});
  History history_;
  journal::Reader tail_;
  std::mutex mutex_;
  plugbay_listener* listener_;
  std::optional<platform::StandardInput> input_;
};

}  // namespace plugbay::door
