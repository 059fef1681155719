#pragma once

#include <functional>
#include <memory>

#include "tools/mcp/settings.hpp"

namespace mcp {

constexpr int no_connection = -1;

// What a link reports, on a thread of its own.
struct LinkEvents {
  std::function<void(std::string message)> on_message;
  std::function<void(std::string reason)> on_end;
  // Only HTTP has these. The status is 0 if no answer came, or `no_connection`.
  std::function<void(std::string id)> on_session;
  std::function<void(std::uint64_t transfer, int status, std::string reason)> on_transfer_end;
};

struct Parcel {
  std::uint64_t transfer;
  std::string message;  // none to listen
  std::vector<std::string> headers = {};
  bool may_resume = false;
};

// A way to a server.
class Link {
 public:
  virtual ~Link() = default;

  virtual void send(Parcel parcel) = 0;
  virtual void hang_up(std::uint64_t) {}
  // Waits a moment for the server to hear that the session is over.
  virtual void end_session(const std::vector<std::string>&) {}
};

// Throws if the command cannot start.
std::unique_ptr<Link> stdio_link(const Settings& settings, LinkEvents events);
std::unique_ptr<Link> http_link(const Settings& settings, LinkEvents events);

}  // namespace mcp
