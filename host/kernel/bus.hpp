#pragma once

#include <memory>
#include <string_view>

#include "kernel/registry.hpp"
#include "kernel/requests.hpp"

namespace plugbay::kernel {

Result outbox_full(std::string_view sender);

// Checks, addresses, journals and delivers what is sent.
class Bus {
 public:
  explicit Bus(Kernel& kernel) : kernel_(kernel) {}

  // `id` gets the id of the first message made. Without `known`, it uses this thread's own routes.
  Result send(const Requests::Asker& sender, Outbox& outbox, const plugbay_outgoing& outgoing,
              Id& id, Provenance provenance = {}, RouteCache* known = nullptr);

  struct Poster {
    Kernel& kernel;
    Agent* agent;  // null outside the host
    Outbox& outbox;
    RouteCache& known;
  };
  // The short way, for plain mail on a known route whose receivers all take it. For anything else
  // it does nothing and returns no id, and `send` must do the work or say what is wrong.
  static Id post(const Poster& sender, const plugbay_outgoing& outgoing,
                 const plugbay_origin& cause, Occasion occasion, std::uint64_t mark);

  Result reply(Agent& from, const plugbay_origin& to, const plugbay_outgoing& outgoing,
               Occasion occasion);
  // Null if the journal refused it.
  MessagePtr tick(Agent& agent, std::string_view timer);

  // The limits on any message, and that JSON is JSON.
  static Result check_content(const plugbay_outgoing& outgoing);

 private:
  // One address of a send.
  struct Leg {
    Address address;
    Resolution found = {};
    MessagePtr message = {};
  };
  struct Legs : boost::container::small_vector<Leg, 1> {
    SpecPtr wiring;  // holds the text of their addresses
  };

  Result find_legs(const Agent* sender, const plugbay_outgoing& outgoing, Legs& legs) const;
  // Among replicas.
  void keep_session_together(const plugbay_outgoing& outgoing, Legs& legs) const;
  Result add_leg(const Agent* sender, std::string_view address, Legs& legs) const;
  Result check_receivers(const Agent* sender, const Outbox& outbox, std::uint32_t flags,
                         const Legs& legs) const;
  Result prepare_request(const Requests::Asker& asker, const plugbay_outgoing& outgoing,
                         const Legs& legs, plugbay_origin& origin, std::int64_t& allowance) const;
  Result record(const Legs& legs, const Provenance& provenance) const;
  void remember(const Leg& leg, const plugbay_outgoing& outgoing, RouteCache& known) const;

  Kernel& kernel_;
};

}  // namespace plugbay::kernel
