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

  // `id` gets the id of the first message made.
  Result send(const Requests::Asker& sender, const std::shared_ptr<Outbox>& outbox,
              const plugbay_outgoing& outgoing, Id& id, Provenance provenance = {});
  Result reply(Agent& from, const plugbay_origin& to, const plugbay_outgoing& outgoing,
               Occasion occasion);
  // Null if the journal refused it.
  MessagePtr tick(Agent& agent, std::string_view timer);

  // The limits on any message, and that JSON is JSON.
  static Result check_content(const plugbay_outgoing& outgoing);

 private:
  struct Route {
    Address address;
    Receivers receivers = {};
    const void* key = nullptr;
    MessagePtr message = {};
  };
  struct Routes : boost::container::small_vector<Route, 1> {
    SpecPtr wiring;  // holds the text of their addresses
  };

  Result find_routes(const Agent* sender, const plugbay_outgoing& outgoing, Routes& routes) const;
  Result add_route(const Agent* sender, std::string_view address, Routes& routes) const;
  Result check_receivers(const Agent* sender, const Outbox& outbox, std::uint32_t flags,
                         const Routes& routes) const;
  Result prepare_request(const Requests::Asker& asker, const plugbay_outgoing& outgoing,
                         const Routes& routes, plugbay_origin& origin,
                         std::int64_t& allowance) const;
  Result record(const Routes& routes, const Provenance& provenance) const;

  Kernel& kernel_;
};

}  // namespace plugbay::kernel
