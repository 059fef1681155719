// approvals, approve and deny.
#include <fmt/format.h>

#include <plugbay/lookup.hpp>

#include "cli/asking.hpp"
#include "cli/output.hpp"
#include "control/client.hpp"
#include "text/text.hpp"

namespace plugbay::cli {
namespace {

class Approvals final : public Command {
 public:
  Help help() const override {
    return {"approvals", "List the messages that wait for approval", {"plugbay approvals"}};
  }

  void declare(Syntax& syntax) override { syntax.flag("--json", json_, "One object on each line"); }

  Exit run() override {
    const Json all = parse_json(control::Client(target.state_dir()).call("approvals").body);
    for (const Json& each : items_of(all)) {
      json_ ? print_json(each)
            : print_line(fmt::format("{}  {}", text_at(each, "id"), approval_text(each)));
    }
    if (items_of(all).empty() && !json_) say("nothing waits for approval");
    return Exit::done;
  }

 private:
  bool json_ = false;
};

class Decision final : public Command {
 public:
  explicit Decision(bool approves) : approves_(approves) {}

  Help help() const override {
    if (approves_)
      return {"approve", "Let a waiting message through", {"plugbay approve 3f2a91c0"}};
    return {"deny",
            "Refuse a waiting message",
            {"plugbay deny 3f2a91c0", "plugbay deny 3f2a91c0 --reason 'not on a Friday'"}};
  }

  void declare(Syntax& syntax) override {
    syntax.argument("ID", id_, "Its id, or the start of it, as `plugbay approvals` shows");
    if (!approves_) syntax.option("--reason", "TEXT", reason_, "What its sender is told");
  }

  Exit run() override {
    control::Client(target.state_dir())
        .call("decide", {{"id", text::lower(text::trimmed(id_))}, {"approve", approves_}}, reason_);
    return Exit::done;
  }

 private:
  bool approves_;
  std::string id_;
  std::string reason_;
};

}  // namespace

CommandPtr approvals_command() {
  return std::make_unique<Approvals>();
}

CommandPtr approve_command() {
  return std::make_unique<Decision>(true);
}

CommandPtr deny_command() {
  return std::make_unique<Decision>(false);
}

}  // namespace plugbay::cli
